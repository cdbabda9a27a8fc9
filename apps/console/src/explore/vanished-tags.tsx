import { ReviewDialog } from '../access/review';
import type { ColumnsQuery } from '../api/generated';
import { Rebind } from '../policies/faults';
import { inputOf } from '../shell/address';
import { pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Table } from '../ui/table';
import { Badge } from '../ui/values';
import type { About } from './subject';

export function VanishedTags({ subject, table }: About & { table: NonNullable<ColumnsQuery['table']> }) {
  if (table.vanishedTags.length === 0) return null;
  return (
    <Section
      title="Tags on lost columns"
      about="Rebind a column that an engine renamed. Take the tag off one whose values are gone."
    >
      <Table
        label="Tags on lost columns"
        items={table.vanishedTags}
        columns={[
          ['Column', ({ column }) => <strong>{column}</strong>],
          ['Tag', (tag) => <Badge tone="warning">{pairText(tag)}</Badge>],
          [
            '',
            ({ column, key }) => (
              <>
                <Rebind table={subject.fullName} name={column} likelyName={null} />{' '}
                <ReviewDialog
                  title={`Take ${key} off ${column}`}
                  label="Take the tag off"
                  managedBy={subject.managedBy}
                  propose={() => ({ tags: { on: inputOf(subject), column, set: [], unset: [key] } })}
                >
                  <p>Older versions of the table that have the column lose the tag too.</p>
                </ReviewDialog>
              </>
            ),
          ],
        ]}
      />
    </Section>
  );
}
