import { request } from '../api/client';
import {
  PreviewRetentionQuery,
  RetentionSettingsQuery,
  SaveRetentionMutation,
  type RetentionPreviewFragment,
} from '../api/generated';
import { ONCE, useOperation } from '../api/hooks';
import type { About } from '../explore/subject';
import { Dialog } from '../ui/dialog';
import { Field, Select, type Values } from '../ui/form';
import { Callout, Loaded } from '../ui/states';
import { Time } from '../ui/values';
import { Rehearsal } from './rehearsal';
import { changeOf, settingsOf, type Settings } from './settings';
import { countsAny, Steps } from './steps';

type Described = NonNullable<RetentionSettingsQuery['table']>;

export function EditRetention({ subject }: About) {
  return (
    <Dialog title={`Retention of ${subject.fullName}`} label="Edit retention" wide>
      {(close) => <Current subject={subject} close={close} />}
    </Dialog>
  );
}

function Current({ subject, close }: About & { close(): void }) {
  // Read once as the dialog opens, so that only what is then edited counts as changed.
  const query = useOperation(RetentionSettingsQuery, { name: subject.fullName }, ONCE);
  return (
    <Loaded query={query}>
      {({ table }) => table && <Editor subject={subject} table={table} close={close} />}
    </Loaded>
  );
}

function Editor({ subject, table, close }: About & { table: Described; close(): void }) {
  const before = settingsOf(table.properties);
  const run = async (form: Values, dryRun: boolean) => {
    const change = { name: subject.fullName, ...changeOf(before, (field) => form.raw(field)) };
    return dryRun ? request(PreviewRetentionQuery, change) : request(SaveRetentionMutation, change);
  };
  const previewIn = (reply: Awaited<ReturnType<typeof run>>) =>
    'table' in reply ? reply.table?.retentionPreview : undefined;
  return (
    <Rehearsal
      label="Save"
      done="The retention is saved"
      run={run}
      report={(reply) => <Preview preview={previewIn(reply)} />}
      confirm={(reply) =>
        previewIn(reply)?.steps.some((step) => step.outcome !== 'REPORTED' && countsAny(step))
          ? subject.name
          : undefined
      }
      close={close}
    >
      <Fields before={before} columns={table.columns} />
    </Rehearsal>
  );
}

function Fields({ before, columns }: { before: Settings; columns: Described['columns'] }) {
  const times = columns.filter(({ type }) => /^(DATE|TIMESTAMP)/.test(type)).map(({ name }) => name);
  const modes = new Map([
    ['', 'Enforce: delete what has expired'],
    ['report', 'Report: only count it'],
  ]);
  // What another engine has set stays selectable, so that it is not changed unasked.
  const modeOptions = [...new Set([...modes.keys(), before.mode])].map(
    (mode) => [mode, modes.get(mode) ?? mode] as const,
  );
  const columnOptions = [...new Set(['', ...times, before.column])].map(
    (name) => [name, name || 'Rows never expire'] as const,
  );
  return (
    <div className="halves">
      <Select
        label="Expire rows by"
        name="column"
        hint="A DATE or TIMESTAMP column. NULL never expires."
        defaultValue={before.column}
        options={columnOptions}
      />
      <Field
        label="Keep rows for"
        name="rows"
        hint="Such as 90 days or 7 years."
        defaultValue={before.rows}
      />
      <Field
        label="Keep files of old versions for"
        name="files"
        hint="In hours, days or weeks. By default, 1 week."
        defaultValue={before.files}
      />
      <Field
        label="Keep log entries for"
        name="log"
        hint="In hours, days or weeks. By default, 30 days."
        defaultValue={before.log}
      />
      <Select
        label="Mode"
        name="mode"
        hint="Other engines vacuum by the times above in either mode."
        defaultValue={before.mode}
        options={modeOptions}
      />
    </div>
  );
}

function Preview({ preview }: { preview: RetentionPreviewFragment | undefined }) {
  if (!preview) return null;
  const { runAt, steps } = preview;
  return (
    <>
      <p>
        Saving deletes nothing at once. With these settings, this is the scheduled run on <Time at={runAt} />:
      </p>
      <Steps steps={steps.filter((step) => step.kind !== 'TRANSACTIONS' || countsAny(step))} />
      {steps.some((step) => step.outcome === 'BLOCKED' && countsAny(step)) && (
        <Callout tone="warning">What is blocked goes at the first run after the hold is lifted.</Callout>
      )}
    </>
  );
}
