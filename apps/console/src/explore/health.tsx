import { useState } from 'react';
import { HealthQuery, TableRightsQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { formatCount, inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Callout, Loaded, Refused } from '../ui/states';
import { Repair } from './repair';
import { manages, mayRewrite, readsAll, type About } from './subject';

const NEEDS = 'Checking needs MANAGE, or SELECT without a filter or a mask.';

export function Health({ subject }: About) {
  const [checks, setChecks] = useState(0);
  return (
    <Loaded query={useOperation(TableRightsQuery, { name: subject.fullName })}>
      {({ table }) => {
        if (!table) return null;
        const mayCheck = manages(subject) || readsAll(table);
        return (
          <Section
            title="Health"
            about={mayCheck ? 'Reads the log and lists the files, to find damage and neglect.' : NEEDS}
            actions={mayCheck && <button onClick={() => setChecks(checks + 1)}>Check now</button>}
          >
            {checks > 0 && <HealthReport key={checks} subject={subject} mayRepair={mayRewrite(table)} />}
          </Section>
        );
      }}
    </Loaded>
  );
}

function HealthReport({ subject, mayRepair }: About & { mayRepair: boolean }) {
  const ofMissingFile = (
    <>
      Restore it from a backup. If it is lost for good, repair the table.{' '}
      {mayRepair ? <Repair subject={subject} /> : 'That needs MODIFY, and SELECT without a filter or a mask.'}
    </>
  );
  return (
    <Loaded query={useOperation(HealthQuery, { name: subject.fullName }, { gcTime: 0, staleTime: 0 })}>
      {({ table }) =>
        table?.health ? (
          <div className="padded stack">
            {table.health.ok && <Callout tone="good">No damage was found.</Callout>}
            {table.health.problems.map(({ kind, damage, count, message, remedy }) => (
              <Callout key={kind} tone={damage ? 'danger' : 'warning'}>
                <strong>
                  {inWords(kind)}
                  {count > 1 && ` (${formatCount(count)})`}.
                </strong>{' '}
                {message} {kind === 'missing-file' ? ofMissingFile : remedy}
              </Callout>
            ))}
          </div>
        ) : (
          <Refused>{NEEDS}</Refused>
        )
      }
    </Loaded>
  );
}
