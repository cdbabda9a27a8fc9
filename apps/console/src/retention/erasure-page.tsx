import { Download } from 'lucide-react';
import { Link } from 'wouter';
import { request } from '../api/client';
import {
  CancelErasureMutation,
  ErasureQuery,
  ResumeErasureMutation,
  type ErasureReportFragment,
} from '../api/generated';
import { useOperation } from '../api/hooks';
import { addressOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { download } from '../ui/download';
import { formatCount, pairText, shortList } from '../ui/format';
import { Facts, Page } from '../ui/page';
import { Callout, Empty, Loaded } from '../ui/states';
import { Time } from '../ui/values';
import { Certificates } from './certificates';
import { ErasureState } from './erasure-state';
import { MatchingField, matchingOf } from './matching';

const POLL_MS = 2000;

export function ErasurePage({ id }: { id: string }) {
  const query = useOperation(
    ErasureQuery,
    { id },
    { refetchInterval: ({ state }) => state.data?.erasure?.state === 'PENDING' && POLL_MS },
  );
  return (
    <Page
      title="Erasure"
      above={
        <div className="crumbs">
          <Link href={addressOf('retention')}>Retention</Link>/
        </div>
      }
      actions={query.data?.erasure && <Actions erasure={query.data.erasure} />}
    >
      <Loaded query={query}>
        {({ erasure }) =>
          erasure ? <Report {...erasure} /> : <Empty title="It does not exist, or you may not see it" />
        }
      </Loaded>
    </Page>
  );
}

function Report(erasure: ErasureReportFragment) {
  const { untaggedColumns, hiddenTables } = erasure;
  return (
    <>
      <div className="card padded">
        <Facts
          facts={[
            ['State', <ErasureState key="" {...erasure} />],
            ['In', erasure.scope],
            ['By tag', pairText({ key: erasure.tag, value: erasure.tagValue })],
            [
              'Following',
              erasure.followTag && pairText({ key: erasure.followTag, value: erasure.followTagValue }),
            ],
            [
              'Asked',
              <>
                by {erasure.principal} on <Time at={erasure.createdAt} />
              </>,
            ],
            ['Finished', erasure.finishedAt && <Time at={erasure.finishedAt} />],
            ['Hashes of the values', <code key="">{shortList(erasure.valueHashes)}</code>],
            [
              'Texts blanked',
              `${formatCount(erasure.blankedCommits, 'commit')} and ${formatCount(erasure.blankedAuditRecords, 'audit record')}`,
            ],
          ]}
        />
      </div>
      {erasure.state === 'PENDING' && !erasure.dryRun && erasure.certificates.length > 0 && (
        <Callout tone="warning">
          {erasure.certificates.some(({ outcome }) => outcome === 'NEEDS_REVIEW')
            ? 'It waits for you: press Resume, and choose whether near matches go too.'
            : 'The subject is not yet wholly erased. It runs again by itself, or at once with Resume.'}
        </Callout>
      )}
      {untaggedColumns.length > 0 && (
        <Callout tone="warning">
          Derived from the tagged columns, and not searched until you tag them: {untaggedColumns.join(', ')}.
        </Callout>
      )}
      {hiddenTables > 0 && (
        <Callout>It also reaches {formatCount(hiddenTables, 'table')} that you may not see.</Callout>
      )}
      <Certificates {...erasure} />
    </>
  );
}

function Actions({ erasure }: { erasure: ErasureReportFragment }) {
  const { id, scope, state } = erasure;
  return (
    <>
      {state === 'PENDING' && (
        <>
          <ChangeDialog
            title="Cancel this erasure"
            label="Cancel erasure"
            look="danger"
            submit="Cancel erasure"
            done="The erasure is cancelled"
            confirm={scope}
            change={() => request(CancelErasureMutation, { id })}
          >
            <p>Weir forgets the values, and what is not yet erased stays.</p>
          </ChangeDialog>
          <ChangeDialog
            title="Resume this erasure"
            label="Resume"
            submit="Resume"
            done="The erasure has run again"
            confirm={scope}
            change={(form) => request(ResumeErasureMutation, { id, matching: matchingOf(form) })}
          >
            <p>It runs now, with your privileges.</p>
            <MatchingField value={erasure.matching} />
          </ChangeDialog>
        </>
      )}
      <button
        onClick={() =>
          download(`weir-erasure-${id}.json`, 'application/json', [JSON.stringify(erasure, null, 2)])
        }
      >
        <Download />
        Save certificate
      </button>
    </>
  );
}
