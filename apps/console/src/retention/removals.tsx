import { request } from '../api/client';
import {
  EnforceMutation,
  RunsQuery,
  VacuumMutation,
  type RetentionOutcome,
  type RunFragment,
} from '../api/generated';
import { usePaged } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { Field } from '../ui/form';
import { formatBytes, formatCount, inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Time, type Tone } from '../ui/values';
import { RehearsedDialog } from './rehearsal';

const TONES: Record<RetentionOutcome, Tone> = {
  REMOVED: 'good',
  WOULD_REMOVE: 'warning',
  REPORTED: 'plain',
  RESTORED: 'info',
  BLOCKED: 'warning',
  FAILED: 'danger',
};

export function Removals({ subject }: About) {
  if (!manages(subject) && !subject.privileges.includes('MODIFY')) return null;
  const name = subject.fullName;
  return (
    <>
      <RehearsedDialog
        title={`Vacuum ${name}`}
        label="Vacuum"
        confirm={() => subject.name}
        run={(form, dryRun) =>
          request(VacuumMutation, { name, retain: form.optional('retain'), dryRun, async: !dryRun })
        }
        report={({ vacuumTable }) => <Steps run={vacuumTable.run} />}
      >
        <p>
          Deletes the data files that only older versions need. Those versions can then no longer be read.
        </p>
        <Field label="Retain" name="retain" hint="Such as 30 days. By default, the table's own rule." />
      </RehearsedDialog>
      <RehearsedDialog
        title={`Enforce retention on ${name}`}
        label="Enforce now"
        confirm={() => subject.name}
        run={(_, dryRun) => request(EnforceMutation, { name, dryRun, async: !dryRun })}
        report={({ enforceRetention }) => <Steps run={enforceRetention.run} />}
      >
        <p>Deletes the rows, files and log entries that the table's rules no longer keep.</p>
      </RehearsedDialog>
    </>
  );
}

function Steps({ run }: { run: RunFragment | null }) {
  if (!run?.steps.length) return <p>Nothing is due.</p>;
  return (
    <ul className="lines">
      {run.steps.map(({ kind, outcome, files, bytes, rows, reason }, index) => (
        <li key={index}>
          <Badge tone={TONES[outcome]}>{inWords(outcome)}</Badge> <strong>{inWords(kind)}:</strong>{' '}
          {kind === 'ROWS'
            ? formatCount(rows, 'row')
            : `${formatCount(files, 'file')}, ${formatBytes(bytes)}`}
          . <span className="muted">{reason}</span>
        </li>
      ))}
    </ul>
  );
}

export function Runs({ subject }: About) {
  return (
    <Section title="Runs">
      <PagedTable
        label="Runs"
        list={usePaged(RunsQuery, { name: subject.fullName }, (data) => data.table?.retentionRuns)}
        empty={<Empty title="No run yet" />}
        columns={[
          ['Started', ({ startedAt }) => <Time at={startedAt} />],
          [
            'Action',
            ({ action, dryRun }) => (
              <>
                {inWords(action)} {dryRun && <Badge>Dry run</Badge>}
              </>
            ),
          ],
          ['By', ({ principal }) => principal],
          ['Outcome', (run) => <Steps run={run} />],
        ]}
      />
    </Section>
  );
}
