import { useEffect, useRef } from 'react';
import { cache } from '../api/cache';
import { request } from '../api/client';
import {
  CancelJobMutation,
  JobsQuery,
  type JobState,
  type SecurableInput,
  type WorkFragment,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import { ChangeButton } from '../ui/change';
import { inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Named, Time, type Tone } from '../ui/values';

const TONES: Record<JobState, Tone> = {
  QUEUED: 'plain',
  RUNNING: 'info',
  SUCCEEDED: 'good',
  FAILED: 'danger',
  CANCELLED: 'plain',
};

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
          ['State', ({ state }) => <Badge tone={TONES[state]}>{inWords(state)}</Badge>],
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

function Progress({ kind, state, progress, error, finishedAt }: WorkFragment) {
  if (state !== 'RUNNING')
    return (
      error ??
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
