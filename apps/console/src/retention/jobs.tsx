import { useEffect, useRef } from 'react';
import { cache } from '../api/cache';
import { request } from '../api/client';
import { CancelJobMutation, JobsQuery, type SecurableInput, type WorkFragment } from '../api/generated';
import { usePaged } from '../api/hooks';
import { ChangeButton } from '../ui/change';
import { inWords, withLocalTimes } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Named, Time } from '../ui/values';
import { JobStateBadge } from './job-state';

const isUnderWay = ({ state }: WorkFragment) => state === 'QUEUED' || state === 'RUNNING';

export function Jobs({ on }: { on?: SecurableInput }) {
  const jobs = usePaged(JobsQuery, { on }, (data) => data.jobs, { pollWhile: isUnderWay });
  useReloadOnChange(
    jobs.data?.reduce(
      (latest, { finishedAt }) => (finishedAt && finishedAt > latest ? finishedAt : latest),
      '',
    ),
  );
  return (
    <Section title="Jobs">
      <PagedTable
        label="Jobs"
        list={jobs}
        keyOf={({ id }) => id}
        empty={<Empty title="No job in the last 30 days" />}
        columns={[
          ['Job', ({ kind, objectName }) => <Named name={inWords(kind)} note={objectName} />],
          ['By', ({ principalName }) => principalName ?? 'Weir'],
          ['Queued', ({ createdAt }) => <Time at={createdAt} />],
          ['State', (job) => <JobStateBadge {...job} />],
          ['Progress', (job) => <Progress {...job} />],
          [
            '',
            (job) =>
              isUnderWay(job) && (
                <ChangeButton
                  look="quiet"
                  done="The job is told to stop"
                  change={() => request(CancelJobMutation, { id: job.id })}
                >
                  Cancel
                </ChangeButton>
              ),
          ],
        ]}
      />
    </Section>
  );
}

function Progress({ kind, state, progress, error, errorCode, finishedAt }: WorkFragment) {
  if (errorCode === 'LEGAL_HOLD') return 'A legal hold stopped it.';
  if (errorCode === 'INCOMPLETE' && kind === 'ERASE') return "The erasure's certificates say why.";
  if (state !== 'RUNNING')
    return (
      (error && withLocalTimes(error)) ??
      (finishedAt && (
        <>
          Ended <Time at={finishedAt} />
        </>
      ))
    );
  return (
    <>
      <progress
        aria-label={`Progress of ${kind}`}
        max={progress?.total || undefined}
        value={progress?.total ? (progress.done ?? 0) : undefined}
      />
      <small>{progress?.step}</small>
    </>
  );
}

/** A job that has ended has changed what else is on the page. */
function useReloadOnChange(lastEnd: string | undefined) {
  const seen = useRef(lastEnd);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== lastEnd) void cache.invalidateQueries();
    seen.current = lastEnd;
  }, [lastEnd]);
}
