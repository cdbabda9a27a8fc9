import { CommitsQuery, GrowthQuery } from '../api/generated';
import { useOperation, usePaged } from '../api/hooks';
import { formatBytes, formatCount, inWords, shortList } from '../ui/format';
import { Section } from '../ui/page';
import { Empty, Loaded, Refused } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Time } from '../ui/values';
import { Chart } from './chart';
import type { About } from './subject';

export function HistoryTab({ subject: { fullName: name } }: About) {
  const commits = usePaged(CommitsQuery, { name }, (data) => data.table?.commits);
  return (
    <>
      <Section title="Size and files over versions">
        <Loaded query={useOperation(GrowthQuery, { name })}>
          {({ table }) => {
            const sizes = table?.growth;
            if (!sizes) return <Refused>Sizes need MANAGE, or SELECT without a filter or a mask.</Refused>;
            const pointsOf = (field: 'sizeInBytes' | 'numFiles') =>
              sizes.map((size) => ({ version: Number(size.version), value: Number(size[field]) }));
            return (
              <div className="padded halves">
                <Chart title="Size" points={pointsOf('sizeInBytes')} format={formatBytes} />
                <Chart title="Files" points={pointsOf('numFiles')} format={formatCount} />
              </div>
            );
          }}
        </Loaded>
      </Section>
      <Section title="Commits" about="Who wrote a commit is that writer's own word.">
        <PagedTable
          label="Commits"
          list={commits}
          empty={<Empty title="No commit has been read yet" />}
          columns={[
            ['Version', ({ version }) => <strong>{version}</strong>],
            ['Time', ({ timestamp }) => <Time at={timestamp} />],
            ['Operation', ({ operation }) => operation && <Badge>{operation}</Badge>],
            [
              'Writer',
              ({ selfReported: { user, job, engine } }) => (
                <>
                  {[user, job && `job ${job}`].filter(Boolean).join(', ')}
                  <small>{engine}</small>
                </>
              ),
            ],
            [
              'What changed',
              ({ schemaChanges, metrics, sql }) => (
                <>
                  {shortList(schemaChanges.map(({ kind, column }) => `${inWords(kind)} ${column}`))}
                  {sql && <code>{sql}</code>}
                  <small>{shortList(metrics?.map(({ key, value }) => `${key} ${value}`) ?? [])}</small>
                </>
              ),
            ],
          ]}
        />
      </Section>
    </>
  );
}
