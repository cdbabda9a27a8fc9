import { useState } from 'react';
import { DetailsQuery, HealthQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { formatBytes, formatCount, inWords } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Callout, Loaded, Refused } from '../ui/states';
import { Time } from '../ui/values';
import { Engines } from './engines';
import { Keys } from './keys';
import { Properties } from './properties';
import type { About } from './subject';

export function DetailsTab({ subject }: About) {
  return (
    <>
      <Loaded query={useOperation(DetailsQuery, { name: subject.fullName })}>
        {({ table }) => {
          const detail = table?.detail;
          if (!table || !detail) return null;
          return (
            <div className="halves">
              <Section title="Storage">
                <div className="padded">
                  <Facts
                    facts={[
                      ['Type', table.managed ? 'Managed' : 'External'],
                      ['Location', table.location ? <code>{table.location}</code> : 'Withheld from you'],
                      ['Version', detail.version],
                      ['Last change', <Time key="" at={detail.lastModified} />],
                      [
                        'Size',
                        detail.sizeInBytes &&
                          `${formatBytes(detail.sizeInBytes)} in ${formatCount(detail.numFiles ?? 0, 'file')}`,
                      ],
                      ['Partitioned by', detail.partitionColumns.join(', ')],
                      ['Clustered by', detail.clusteringColumns.join(', ')],
                      ['Protocol', `Reader ${detail.minReaderVersion}, writer ${detail.minWriterVersion}`],
                      ['Features', detail.tableFeatures.join(', ')],
                      ['Registered by', subject.createdBy],
                    ]}
                  />
                </div>
              </Section>
              <Properties subject={subject} properties={table.properties} restricted={table.restricted} />
            </div>
          );
        }}
      </Loaded>
      <Keys subject={subject} />
      <Health subject={subject} />
      <Engines subject={subject} />
    </>
  );
}

function Health({ subject }: About) {
  const [checks, setChecks] = useState(0);
  return (
    <Section
      title="Health"
      about="Reads the log and lists the files, to find damage and neglect."
      actions={<button onClick={() => setChecks(checks + 1)}>Check now</button>}
    >
      {checks > 0 && <HealthReport key={checks} subject={subject} />}
    </Section>
  );
}

function HealthReport({ subject }: About) {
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
                {message} {remedy}
              </Callout>
            ))}
          </div>
        ) : (
          <Refused>Checking needs MANAGE, or SELECT without a filter or a mask.</Refused>
        )
      }
    </Loaded>
  );
}
