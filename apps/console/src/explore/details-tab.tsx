import { DetailsQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { formatBytes, formatCount } from '../ui/format';
import { Facts, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Time } from '../ui/values';
import { Engines } from './engines';
import { Health } from './health';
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
