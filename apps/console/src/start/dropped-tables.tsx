import { request } from '../api/client';
import { DroppedTablesQuery, UndropTableMutation } from '../api/generated';
import { useOperation } from '../api/hooks';
import type { About } from '../explore/subject';
import { ChangeDialog } from '../ui/change';
import { Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Table } from '../ui/table';
import { Named, Time } from '../ui/values';

export function DroppedTables({ subject }: About) {
  const query = useOperation(DroppedTablesQuery, { schema: subject.fullName });
  if (!query.error && !query.data?.droppedTables.length) return null;
  return (
    <Section title="Dropped tables" about="Managed tables whose files are still kept.">
      <Loaded query={query}>
        {({ droppedTables }) => (
          <Table
            label="Dropped tables"
            items={droppedTables}
            columns={[
              ['Table', ({ fullName, keptBecause }) => <Named name={fullName} note={keptBecause} />],
              ['Dropped', ({ droppedAt }) => <Time at={droppedAt} />],
              ['By', ({ droppedBy }) => droppedBy],
              ['Deleted after', ({ purgeAfter }) => <Time at={purgeAfter} />],
              [
                '',
                ({ id, fullName }) => (
                  <ChangeDialog
                    title={`Restore ${fullName}`}
                    label="Restore"
                    look="quiet"
                    submit="Restore"
                    done="The table is restored"
                    change={() => request(UndropTableMutation, { id })}
                  >
                    <p>
                      It comes back under its name. The grants on this schema and its catalog then reach it
                      again.
                    </p>
                  </ChangeDialog>
                ),
              ],
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}
