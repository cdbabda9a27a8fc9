import { CommitSqlQuery, TableRightsQuery, type FlowFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { readsAll } from '../explore/subject';
import { Dialog } from '../ui/dialog';
import { Empty, Loaded, Refused } from '../ui/states';
import { Snippet } from '../ui/values';

/** Offers the text from which an edge was read, where it has one and the user may see it. */
export function ShowSql({ evidence, target, targetVersion, time }: FlowFragment) {
  const { kind, name } = target;
  if (evidence !== 'SQL' || kind !== 'TABLE' || !name || targetVersion === null) return null;
  return <Offer name={name} version={targetVersion} time={time} />;
}

interface CommitRef {
  name: string;
  version: string;
  time: string | null;
}

function Offer({ name, version, time }: CommitRef) {
  const table = useOperation(TableRightsQuery, { name }).data?.table;
  if (!table || !readsAll(table)) return null;
  return (
    <Dialog title={`SQL of version ${version} of ${name}`} label="Show SQL" look="quiet" wide>
      {() => <CommitSql name={name} version={version} time={time} />}
    </Dialog>
  );
}

function CommitSql({ name, version, time }: CommitRef) {
  return (
    <Loaded query={useOperation(CommitSqlQuery, { name, version })}>
      {({ table }) => {
        // A table that was recreated has had the version more than once.
        const commit = table?.commits.nodes.find(({ timestamp }) => timestamp === time);
        if (!commit) return <Empty title="The commit is no longer kept" />;
        if (commit.sql === null)
          return (
            <Refused>SQL can quote values, so it needs SELECT on {name} without a filter or a mask.</Refused>
          );
        return (
          <div className="stack">
            <Snippet label="the SQL" text={commit.sql} />
            <small>As its writer reported it. Weir did not run it.</small>
          </div>
        );
      }}
    </Loaded>
  );
}
