import { useState } from 'react';
import { request } from '../api/client';
import { StartCatalogSyncMutation, StartSchemaSyncMutation } from '../api/generated';
import { useChange } from '../api/hooks';
import type { About } from '../explore/subject';
import { useParams } from '../shell/address';
import { ErrorNote } from '../ui/error-note';
import { Field, onSubmit } from '../ui/form';
import { Section } from '../ui/page';
import { FOLDER_HINT, FOLDER_REMEDIES } from './places';
import { Schedules } from './schedules';
import { SyncReport } from './sync-report';
import { isUnderWay, SyncRun, useSyncJob } from './sync-run';

export default function SyncTab({ subject }: About) {
  return (
    <>
      <SyncNow subject={subject} />
      {subject.kind === 'CATALOG' && (
        <>
          <Schedules subject={subject} />
          <Section
            title="Found by syncs"
            about="Newest first, for 30 days. Tables that were registered before are left out."
          >
            <SyncReport of={{ catalog: subject.fullName }} />
          </Section>
        </>
      )}
    </>
  );
}

/** The job is in the URL, so that a reload keeps its progress. */
function SyncNow({ subject: { kind, fullName } }: About) {
  const [{ job: id, from: synced = '', dry }, setParams] = useParams();
  const [from, setFrom] = useState(synced);
  const job = useSyncJob(id);
  const start = useChange(async (dryRun: boolean) => {
    const mutation = kind === 'CATALOG' ? StartCatalogSyncMutation : StartSchemaSyncMutation;
    const outcome = await request(mutation, { name: fullName, from: from.trim(), dryRun });
    setParams({ job: outcome.started.job?.id, from: from.trim(), dry: dryRun ? 'yes' : null });
    return outcome;
  }, undefined);
  const isBusy = start.isPending || job.isLoading || isUnderWay(job.data?.job);
  return (
    <Section
      title="Sync a folder"
      about={
        kind === 'CATALOG'
          ? 'Registers every Delta table under it, with a schema for each top folder. It drops nothing.'
          : 'Registers every Delta table under it in this schema, by the name of its folder.'
      }
    >
      <form className="padded stack" onSubmit={onSubmit(() => start.mutate(true))}>
        <Field
          label="Folder"
          hint={FOLDER_HINT}
          required
          value={from}
          onChange={({ target }) => setFrom(target.value)}
        />
        <ErrorNote error={start.error} remedies={FOLDER_REMEDIES} />
        <div className="row">
          <button disabled={isBusy}>Dry run</button>
          <button
            type="button"
            className="primary"
            disabled={isBusy || !from.trim()}
            onClick={() => start.mutate(false)}
          >
            Sync now
          </button>
        </div>
      </form>
      {id && !start.error && <SyncRun key={id} id={id} from={synced} isDry={dry !== undefined} />}
    </Section>
  );
}
