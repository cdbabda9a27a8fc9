import { EyeOff } from 'lucide-react';
import type { CSSProperties } from 'react';
import { ColumnsQuery, type ColumnFieldsFragment, type PolicyFieldsFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { usePolicies } from '../policies/policies-tab';
import { partsOf } from '../shell/address';
import { Callout, Empty, Loaded } from '../ui/states';
import { More, Table } from '../ui/table';
import { Badge } from '../ui/values';
import { ColumnFilter } from './column-filter';
import { EditComment } from './comment';
import { masksOn } from './masks';
import { PolicyFindings, usePolicyFindings, type PolicyFinding } from './policy-findings';
import { manages, mayTag, type About } from './subject';
import { Suggestions } from './suggestions';
import { EditTags, Tags } from './tags';
import { VanishedTags } from './vanished-tags';

export function ColumnsTab({ subject }: About) {
  const policies = usePolicies(subject);
  const faults = usePolicyFindings(subject);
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
            <PolicyFindings subject={subject} {...faults} />
            {table && <VanishedTags subject={subject} table={table} />}
            <ColumnFilter columns={table?.allColumns ?? []}>
              {(shown) => (
                <div className="card">
                  <Table
                    label="Columns"
                    items={shown}
                    keyOf={({ path }) => path}
                    empty={table && <NoColumns table={table} />}
                    columns={[
                      [
                        'Column',
                        (column) => (
                          <Name
                            column={column}
                            isAlone={shown.length !== table?.allColumns.length}
                            partitions={table?.partitionColumns ?? []}
                          />
                        ),
                      ],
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
                      [
                        'Masks',
                        (column) => (
                          <Masks column={column} policies={policies.data ?? []} findings={faults.findings} />
                        ),
                      ],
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
              )}
            </ColumnFilter>
            {manages(subject) && <Suggestions subject={subject} />}
          </>
        );
      }}
    </Loaded>
  );
}

function NoColumns({ table }: { table: NonNullable<ColumnsQuery['table']> }) {
  if (table.allColumns.length > 0) return <Empty title="No column matches" />;
  if (!table.restricted) return <Empty title="No columns are known yet" />;
  return (
    <Empty title="No column is shown to you">
      A policy hides them all, or is broken. Ask the table's owner.
    </Empty>
  );
}

interface NameProps {
  column: ColumnFieldsFragment;
  /** The struct that holds it may not be shown. */
  isAlone: boolean;
  partitions: readonly string[];
}

function Name({ column, isAlone, partitions }: NameProps) {
  const depth = partsOf(column.path).length - 1;
  return (
    <div className="row nested" style={{ '--depth': isAlone ? 0 : depth } as CSSProperties}>
      <strong>{isAlone && depth > 0 ? column.path : column.name}</strong>
      {partitions.includes(column.path) && <Badge>partition</Badge>}
    </div>
  );
}

function Masks({
  column,
  policies,
  findings,
}: {
  column: ColumnFieldsFragment;
  policies: readonly PolicyFieldsFragment[];
  findings: readonly PolicyFinding[];
}) {
  const isBroken = (name: string) =>
    findings.some((each) => each.policies.includes(name) && (each.column ?? column.path) === column.path);
  const masks = masksOn(column, policies);
  return (
    <div className="row">
      {masks.map(({ name, on, definition }) => (
        <Badge key={`${on.fullName} ${name}`} tone={isBroken(name) ? 'danger' : 'warning'}>
          <EyeOff />
          {definition}
          {isBroken(name) && <em>broken</em>}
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
