import { EyeOff } from 'lucide-react';
import type { CSSProperties } from 'react';
import { ColumnsQuery, type ColumnFieldsFragment, type PolicyFieldsFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { usePolicies } from '../policies/policies-tab';
import { partsOf } from '../shell/address';
import { Callout, Empty, Loaded } from '../ui/states';
import { More, Table } from '../ui/table';
import { Badge } from '../ui/values';
import { EditComment } from './comment';
import { masksOn } from './masks';
import { manages, mayTag, type About } from './subject';
import { Suggestions } from './suggestions';
import { EditTags, Tags } from './tags';

export function ColumnsTab({ subject }: About) {
  const policies = usePolicies(subject);
  return (
    <Loaded query={useOperation(ColumnsQuery, { name: subject.fullName })}>
      {({ table }) => {
        const propagatedTo = ({ path }: ColumnFieldsFragment) =>
          new Map(
            table?.propagatedTags
              .filter(({ column }) => column === path)
              .map(({ key, source }) => [key, source.name ?? 'a hidden table']),
          );
        return (
          <>
            {table?.restricted && <Callout>A row filter or a mask applies to you on this table.</Callout>}
            {policies.error && (
              <Callout tone="danger">The masks could not be loaded. {policies.error.message}</Callout>
            )}
            <div className="card">
              <Table
                label="Columns"
                items={table?.allColumns ?? []}
                keyOf={({ path }) => path}
                empty={<Empty title="No columns are known yet" />}
                columns={[
                  ['Column', (column) => <Name column={column} partitions={table?.partitionColumns ?? []} />],
                  [
                    'Type',
                    ({ type, nullable }) => (
                      <code className="muted">{nullable ? type : `${type} NOT NULL`}</code>
                    ),
                  ],
                  [
                    'Tags',
                    (column) => (
                      <div className="row">
                        <Tags tags={column.tags} propagated={propagatedTo(column)} />
                      </div>
                    ),
                  ],
                  ['Masks', (column) => <Masks column={column} policies={policies.data ?? []} />],
                  ['Comment', ({ comment }) => <span className="comment">{comment}</span>],
                  [
                    '',
                    ({ path, tags, comment }) => (
                      <>
                        {mayTag(subject) && <EditTags subject={subject} column={path} tags={tags} />}
                        {manages(subject) && (
                          <EditComment subject={subject} column={path} comment={comment} />
                        )}
                      </>
                    ),
                  ],
                ]}
              />
              <More list={policies} label="More masks may apply: show them" />
            </div>
            {manages(subject) && <Suggestions subject={subject} />}
          </>
        );
      }}
    </Loaded>
  );
}

function Name({ column, partitions }: { column: ColumnFieldsFragment; partitions: readonly string[] }) {
  return (
    <div className="row nested" style={{ '--depth': partsOf(column.path).length - 1 } as CSSProperties}>
      <strong>{column.name}</strong>
      {partitions.includes(column.path) && <Badge>partition</Badge>}
    </div>
  );
}

function Masks({
  column,
  policies,
}: {
  column: ColumnFieldsFragment;
  policies: readonly PolicyFieldsFragment[];
}) {
  const masks = masksOn(column, policies);
  return (
    <div className="row">
      {masks.map(({ name, on, definition }) => (
        <Badge key={`${on.fullName} ${name}`} tone="warning">
          <EyeOff />
          {definition}
          {on.kind !== 'TABLE' && <em>inherited from {on.fullName}</em>}
        </Badge>
      ))}
      {masks.length === 0 && column.masked && (
        <Badge tone="warning">
          <EyeOff />
          Masked for you
        </Badge>
      )}
    </div>
  );
}
