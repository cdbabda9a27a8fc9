import type { CertificateFragment, ErasureOutcome, ErasureReportFragment } from '../api/generated';
import { formatBytes, formatCount, inWords, shortList, withLocalTimes } from '../ui/format';
import { Empty } from '../ui/states';
import { Table } from '../ui/table';
import { Badge, Named, Time, type Tone } from '../ui/values';
import { FollowedKeys } from './followed-keys';

const TONES: Record<ErasureOutcome, Tone> = {
  ERASED: 'good',
  NOT_FOUND: 'plain',
  WOULD_ERASE: 'warning',
  NEEDS_REVIEW: 'warning',
  BLOCKED: 'warning',
  UNREACHED: 'danger',
  FAILED: 'danger',
};

const rangesOf = (ranges: readonly { from: number; to: number }[]) =>
  shortList(ranges.map(({ from, to }) => (from === to ? `v${from}` : `v${from}–${to}`)));

export function Certificates(erasure: ErasureReportFragment) {
  return (
    <>
      <Outcomes {...erasure} />
      <FollowedKeys {...erasure} />
    </>
  );
}

function Outcomes({ certificates, dryRun, state }: ErasureReportFragment) {
  return (
    <div className="card">
      <Table
        label="Certificates"
        items={certificates}
        keyOf={({ table }) => table}
        empty={
          <Empty
            title={state === 'PENDING' ? 'No table is done yet' : 'It reaches no table that you may see'}
          />
        }
        columns={[
          ['Table', ({ table, columns }) => <Named name={table} note={columns.join(', ')} />],
          [
            'Outcome',
            ({ outcome, reason, blockedBy, nearMatches }) => (
              <>
                <Badge tone={TONES[outcome]}>{inWords(outcome)}</Badge>
                <small>
                  {outcome === 'NEEDS_REVIEW'
                    ? `Choose whether near matches go too: ${formatCount(nearMatches, 'row')}`
                    : withLocalTimes(reason ?? blockedBy.join('; '))}
                </small>
              </>
            ),
          ],
          [
            dryRun ? 'Would remove' : 'Removed',
            ({ rowsRemoved, filesRemoved, bytesRemoved, unreadableVersions }) => (
              <>
                {formatCount(rowsRemoved, 'row')}, {formatCount(filesRemoved, 'file')},{' '}
                {formatBytes(bytesRemoved)}
                {unreadableVersions.length > 0 && (
                  <small>Makes {rangesOf(unreadableVersions)} unreadable</small>
                )}
              </>
            ),
          ],
          dryRun
            ? ['Also in the log', ({ remnants }) => remnants.map(({ place }) => inWords(place)).join(', ')]
            : ['Left', (certificate) => <Left {...certificate} />],
        ]}
      />
    </div>
  );
}

function Left({ filesLeft, filesChecked, nearMatches, remnants }: CertificateFragment) {
  return (
    <>
      {formatCount(filesLeft)} of {formatCount(filesChecked, 'checked file')}
      {nearMatches > 0 && <small>{formatCount(nearMatches, 'row')} with a near match</small>}
      {remnants.map(({ place, versions, expiresAt }) => (
        <small key={place}>
          {inWords(place)} of {rangesOf(versions)}
          {expiresAt && (
            <>
              , until <Time at={expiresAt} />
            </>
          )}
        </small>
      ))}
    </>
  );
}
