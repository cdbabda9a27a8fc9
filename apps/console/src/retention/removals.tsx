import { request } from '../api/client';
import { EnforceMutation, RunsQuery, VacuumMutation } from '../api/generated';
import { usePaged } from '../api/hooks';
import { manages, type About } from '../explore/subject';
import { Check, Field } from '../ui/form';
import { inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Time } from '../ui/values';
import { RehearsedDialog } from './rehearsal';
import { Steps } from './steps';

export function Removals({ subject, isHeld }: About & { isHeld: boolean }) {
  const name = subject.fullName;
  return (
    <>
      {!isHeld && <Vacuum subject={subject} />}
      <RehearsedDialog
        title={`Enforce retention on ${name}`}
        label="Enforce now"
        confirm={() => subject.name}
        run={(_, dryRun) => request(EnforceMutation, { name, dryRun, async: !dryRun })}
        report={({ enforceRetention }) => <Steps steps={enforceRetention.run?.steps} />}
      >
        <p>Deletes the rows, files and log entries that the table's rules no longer keep.</p>
      </RehearsedDialog>
    </>
  );
}

function Vacuum({ subject }: About) {
  const name = subject.fullName;
  const belowOwn = manages(subject)
    ? "To keep less than the table's own rule, tick Force."
    : "Keeping less than the table's own rule needs MANAGE.";
  return (
    <RehearsedDialog
      title={`Vacuum ${name}`}
      label="Vacuum"
      confirm={() => subject.name}
      run={(form, dryRun) =>
        request(VacuumMutation, {
          name,
          retain: form.optional('retain'),
          force: form.has('force'),
          dryRun,
          async: !dryRun,
        })
      }
      report={({ vacuumTable }) => <Steps steps={vacuumTable.run?.steps} />}
      remedies={(form) => ({
        INVALID_ARGUMENT: form.optional('retain') && !form.has('force') ? belowOwn : null,
      })}
    >
      <p>Deletes the data files that only older versions need. Those versions can then no longer be read.</p>
      <Field label="Retain" name="retain" hint="Such as 30 days. By default, the table's own rule." />
      {manages(subject) && (
        <Check
          label="Force: keep less than the table's own rule, as no reader needs those versions"
          name="force"
        />
      )}
    </RehearsedDialog>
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
          ['Outcome', ({ steps }) => <Steps steps={steps} />],
        ]}
      />
    </Section>
  );
}
