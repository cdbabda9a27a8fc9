import { TableKeysQuery } from '../api/generated';
import { useOperation } from '../api/hooks';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Badge, ObjectLink } from '../ui/values';
import type { About } from './subject';

export function Keys({ subject }: About) {
  const query = useOperation(TableKeysQuery, { name: subject.fullName });
  if (!query.error && !query.data?.table?.keys.length) return null;
  return (
    <Section title="Keys" about="They inform tools, and no write is checked against them.">
      <Loaded query={query}>
        {({ table }) => (
          <Table
            label="Keys"
            items={table?.keys ?? []}
            columns={[
              ['Name', ({ name }) => <strong>{name}</strong>],
              [
                'Kind',
                ({ references, rely }) => (
                  <>
                    {references ? 'Foreign key' : 'Primary key'} {rely && <Badge>Rely</Badge>}
                  </>
                ),
              ],
              [
                'Columns',
                ({ columns, timeseries }) => (
                  <code>
                    {columns
                      .map((name) => (timeseries.includes(name) ? `${name} (time series)` : name))
                      .join(', ')}
                  </code>
                ),
              ],
              [
                'Refers to',
                ({ references }) =>
                  references && (
                    <>
                      <ObjectLink to={{ kind: 'TABLE', fullName: references.table }} />{' '}
                      <code>({references.columns.join(', ')})</code>
                    </>
                  ),
              ],
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
