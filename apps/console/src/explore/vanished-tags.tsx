import { ReviewDialog } from '../access/review';
import type { ColumnsQuery } from '../api/generated';
import { Rebind } from '../policies/faults';
import { useMe } from '../session/me';
import { inputOf } from '../shell/address';
import { pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Table } from '../ui/table';
import { Badge } from '../ui/values';
import { manages, mayTag, type About } from './subject';

const ABOUT = 'Rebind a column that an engine renamed. Take the tag off one whose values are gone.';
const NEEDS =
  "Rebinding needs MANAGE on the table, and wherever the column's policies and any broken ones are set or propagated from.";

export function VanishedTags({ subject, table }: About & { table: NonNullable<ColumnsQuery['table']> }) {
  const { isAdmin } = useMe();
  if (table.vanishedTags.length === 0) return null;
  return (
    <Section title="Tags on lost columns" about={isAdmin ? ABOUT : `${ABOUT} ${NEEDS}`}>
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
                {manages(subject) && <Rebind table={subject.fullName} name={column} likelyName={null} />}{' '}
                {mayTag(subject) && (
                  <ReviewDialog
                    title={`Take ${key} off ${column}`}
                    label="Take the tag off"
                    managedBy={subject.managedBy}
                    propose={() => ({ tags: { on: inputOf(subject), column, set: [], unset: [key] } })}
                  >
                    <p>Older versions of the table that have the column lose the tag too.</p>
                  </ReviewDialog>
                )}
              </>
            ),
          ],
        ]}
      />
    </Section>
  );
}
