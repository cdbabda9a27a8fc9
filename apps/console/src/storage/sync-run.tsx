import { useEffect } from 'react';
import { cache } from '../api/cache';
import { request } from '../api/client';
import { CancelJobMutation, SyncJobQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { ChangeButton } from '../ui/change';
import { formatCount } from '../ui/format';
import { Callout, Loaded } from '../ui/states';
import { countsInWords, SyncReport } from './sync-report';

type Job = NonNullable<SyncJobQuery['job']>;

export const isUnderWay = (job: Job | null | undefined): boolean =>
  job?.state === 'QUEUED' || job?.state === 'RUNNING';

export function useSyncJob(id: string | undefined) {
  return useOperation(
    SyncJobQuery,
    { id: id ?? '' },
    {
      enabled: id !== undefined,
      refetchInterval: ({ state }) => (isUnderWay(state.data?.job) ? 500 : false),
    },
  );
}

interface RunProps {
  id: string;
  from: string;
  isDry: boolean;
}

export function SyncRun(run: RunProps) {
  return (
    <Loaded query={useSyncJob(run.id)}>
      {({ job }) =>
        job && (isUnderWay(job) ? <Progress id={run.id} job={job} /> : <Ended {...run} job={job} />)
      }
    </Loaded>
  );
}

function Progress({ id, job: { progress } }: { id: string; job: Job }) {
  const total = progress?.total || undefined;
  return (
    <div className="padded row" role="status">
      <progress aria-label="Progress of the sync" max={total} value={total && (progress?.done ?? 0)} />
      {progress?.step ?? 'Queued'}
      {total && `: ${formatCount(progress?.done ?? 0)} of ${formatCount(total)}`}
      <ChangeButton
        look="quiet"
        done="The sync is told to stop"
        change={() => request(CancelJobMutation, { id })}
      >
        Cancel
      </ChangeButton>
    </div>
  );
}

function Ended({ id, from, isDry, job }: RunProps & { job: Job }) {
  // The tree and the lists have the new tables only now.
  useEffect(() => void cache.invalidateQueries(), []);
  const counts = countsInWords(job.result);
  const hasVanished = Object.keys(job.result ?? {}).includes('VANISHED');
  const tone =
    job.state === 'FAILED' ? 'danger' : !counts || hasVanished ? 'warning' : isDry ? 'info' : 'good';
  return (
    <>
      <div className="padded" role="status">
        <Callout tone={tone}>
          <strong>{isDry ? `Dry run of ${from}, which changed nothing.` : `Sync of ${from}.`}</strong>{' '}
          {job.state === 'SUCCEEDED'
            ? counts
              ? `${counts}.`
              : 'No Delta table was found there.'
            : whyStopped(job)}
        </Callout>
      </div>
      <SyncReport of={{ job: id }} />
    </>
  );
}

function whyStopped({ state, errorCode, error }: Job): string | null {
  if (state === 'CANCELLED') return 'It was cancelled. What it had done by then is below.';
  return errorCode === 'INCOMPLETE' ? 'Some tables failed. Their rows say why.' : error;
}
