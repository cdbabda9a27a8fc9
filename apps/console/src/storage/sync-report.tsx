import { SyncReportQuery, type SyncStatus } from '../api/generated';
import { usePaged } from '../api/hooks';
import { formatCount } from '../ui/format';
import { Empty } from '../ui/states';
import { byPosition, PagedTable } from '../ui/table';
import { Badge, ObjectLink, Time, type Tone } from '../ui/values';

const STATUSES: Record<SyncStatus, readonly [words: string, tone: Tone]> = {
  REGISTERED: ['Registered', 'good'],
  WOULD_REGISTER: ['Would register', 'info'],
  ALREADY_REGISTERED: ['Already registered', 'plain'],
  VANISHED: ['Vanished', 'warning'],
  FAILED: ['Failed', 'danger'],
  DROPPED: ['Dropped before', 'plain'],
  SKIPPED: ['Skipped', 'plain'],
};

/** From the number of tables by status. */
export function countsInWords(counts: unknown): string {
  const byStatus = (counts ?? {}) as Record<string, number | undefined>;
  return Object.entries(STATUSES)
    .flatMap(([status, [words]]) => (byStatus[status] ? `${words}: ${formatCount(byStatus[status])}` : []))
    .join('. ');
}

export function SyncReport({ of }: { of: { catalog: string } | { job: string } }) {
  const isPast = 'catalog' in of;
  return (
    <PagedTable
      label={isPast ? 'Found by syncs' : 'Tables found'}
      list={usePaged(SyncReportQuery, of, (data) => data.syncReport)}
      keyOf={byPosition}
      empty={isPast && <Empty title="Nothing yet" />}
      columns={[
        [
          'Table',
          ({ table, status, location }) => (
            <>
              {table && (status === 'REGISTERED' || status === 'VANISHED') ? (
                <ObjectLink to={{ kind: 'TABLE', fullName: table }} />
              ) : (
                table
              )}
              <small>{location}</small>
            </>
          ),
        ],
        ['Status', ({ status }) => <Badge tone={STATUSES[status][1]}>{STATUSES[status][0]}</Badge>],
        // The server's note on a dropped table names statements.
        [
          'Note',
          ({ status, message }) =>
            status === 'DROPPED' ? 'A table here was dropped. Register it to bring it back.' : message,
        ],
        ['When', ({ time }) => <Time at={time} />],
      ]}
    />
  );
}
