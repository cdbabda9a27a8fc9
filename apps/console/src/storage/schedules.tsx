import { useEffect } from 'react';
import { cache } from '../api/cache';
import { request } from '../api/client';
import {
  DropSyncScheduleMutation,
  ScheduleSyncMutation,
  SyncReportQuery,
  SyncSchedulesQuery,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import type { About } from '../explore/subject';
import { ChangeDialog } from '../ui/change';
import { Check, Field, Select } from '../ui/form';
import { formatCount } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Named, Time } from '../ui/values';
import { FOLDER_HINT, FOLDER_REMEDIES } from './places';
import { countsInWords } from './sync-report';

type Schedule = SyncSchedulesQuery['syncSchedules']['nodes'][number];

const UNITS = [
  ['minute', 1],
  ['hour', 60],
  ['day', 1440],
  ['week', 10_080],
] as const;

function intervalInWords(minutes: number): string {
  const [unit, length] = UNITS.findLast(([, each]) => minutes % each === 0) ?? UNITS[0];
  return formatCount(minutes / length, unit);
}

export function Schedules({ subject }: About) {
  const schedules = usePaged(
    SyncSchedulesQuery,
    { catalog: subject.fullName },
    (data) => data.syncSchedules,
    {
      pollWhile: ({ state }) => state === 'PENDING',
    },
  );
  const lastRuns = schedules.data?.map(({ lastRunAt }) => lastRunAt).join();
  useEffect(() => void (lastRuns && cache.invalidateQueries({ queryKey: [SyncReportQuery] })), [lastRuns]);
  return (
    <Section title="Schedules" actions={<NewSchedule subject={subject} />}>
      <PagedTable
        label="Schedules"
        list={schedules}
        keyOf={({ id }) => id}
        empty={<Empty title="No folder is synced on a schedule" />}
        columns={[
          [
            'Folder',
            ({ location, dryRun }) => (
              <Named name={location ?? 'Withheld from you'} note={dryRun ? 'Only reports' : null} />
            ),
          ],
          ['Every', ({ everyMinutes }) => intervalInWords(everyMinutes)],
          ['Runs as', ({ author }) => author],
          ['Last run', (schedule) => <LastRun {...schedule} />],
          ['Next run', ({ nextRunAt }) => <Time at={nextRunAt} />],
          [
            '',
            ({ id }) => (
              <ChangeDialog
                title="Remove this schedule"
                label="Remove"
                look="quiet"
                submit="Remove"
                done="The schedule is removed"
                change={() => request(DropSyncScheduleMutation, { id })}
              >
                <p>The tables that it registered stay.</p>
              </ChangeDialog>
            ),
          ],
        ]}
      />
    </Section>
  );
}

function LastRun({ state, counts, error, errorCode, lastRunAt }: Schedule) {
  if (state === 'PENDING') return <Badge>Not ended yet</Badge>;
  return (
    <>
      {state === 'FAILED' && <Badge tone="danger">Failed</Badge>} <Time at={lastRunAt} />
      <small>{countsInWords(counts)}</small>
      {/* The counts have said that tables failed. */}
      {errorCode !== 'INCOMPLETE' && <small>{error}</small>}
    </>
  );
}

function NewSchedule({ subject }: About) {
  return (
    <ChangeDialog
      title={`Sync ${subject.name} on a schedule`}
      label="New schedule"
      submit="Schedule"
      done="The sync is scheduled"
      remedies={FOLDER_REMEDIES}
      change={(form) =>
        request(ScheduleSyncMutation, {
          catalog: subject.fullName,
          from: form.text('from'),
          everyMinutes: Number(form.text('count')) * Number(form.text('unit')),
          dryRun: form.has('dryRun'),
        })
      }
    >
      <p>
        It runs now and then at each interval, with your privileges, and you own what it creates. It replaces
        a schedule for the same folder.
      </p>
      <Field label="Folder" name="from" hint={FOLDER_HINT} required />
      <div className="filters">
        <Field label="Every" name="count" type="number" min={1} max={100_000} defaultValue={1} required />
        <Select
          label="Unit"
          name="unit"
          defaultValue={60}
          options={UNITS.map(([unit, minutes]) => [String(minutes), `${unit}s`])}
        />
      </div>
      <Check name="dryRun" label="Only report, and register nothing" />
    </ChangeDialog>
  );
}
