import { ReviewDialog } from '../access/review';
import { request } from '../api/client';
import { CreateShareMutation, SharedTablesQuery, SharesQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { Listed } from '../explore/contents';
import { manages, type About } from '../explore/subject';
import { useMe } from '../session/me';
import { ChangeDialog } from '../ui/change';
import { Check, Field } from '../ui/form';
import { Section } from '../ui/page';
import { Empty, Refused } from '../ui/states';
import { PagedTable } from '../ui/table';
import { ObjectLink, Time } from '../ui/values';

export function Shares() {
  const { privileges } = useMe();
  return (
    <Section
      title="Shares"
      about="A recipient reads a share once it is granted SELECT on it."
      actions={
        privileges.includes('CREATE SHARE') && (
          <ChangeDialog
            title="New share"
            label="New share"
            look="primary"
            submit="Create"
            done="The share is created"
            change={(form) =>
              request(CreateShareMutation, { name: form.text('name'), comment: form.optional('comment') })
            }
          >
            <Field label="Name" name="name" required />
            <Field label="Comment" name="comment" />
          </ChangeDialog>
        )
      }
    >
      <Listed
        label="Shares"
        takesTags={false}
        list={usePaged(SharesQuery, {}, (data) => data.shares)}
        empty={<Empty title="No shares" />}
      />
    </Section>
  );
}

export function SharedTables({ subject }: About) {
  const share = subject.fullName;
  const tables = usePaged(SharedTablesQuery, { name: share }, (data) => data.share?.tables, {
    enabled: manages(subject),
  });
  if (!manages(subject)) return <Refused>Listing a share's tables needs MANAGE on it.</Refused>;
  return (
    <Section
      title="Tables"
      about="Recipients stay under each table's filters and masks."
      actions={
        <ReviewDialog
          title={`Add a table to ${share}`}
          label="Add table"
          look="primary"
          managedBy={subject.managedBy}
          propose={(form) => ({
            shareTable: {
              share,
              table: form.text('table'),
              as: form.optional('as'),
              history: form.has('history'),
            },
          })}
        >
          <p>Everyone with SELECT on the share can read it at once.</p>
          <Field label="Table" name="table" placeholder="catalog.schema.table" required />
          <Field label="Shared as" name="as" hint="By default, its own schema and name." />
          <Check name="history" label="Share old versions and changes too" />
        </ReviewDialog>
      }
    >
      <PagedTable
        label="Shared tables"
        list={tables}
        empty={<Empty title="No table is shared" />}
        columns={[
          ['Shared as', ({ sharedAs }) => <strong>{sharedAs}</strong>],
          [
            'Table',
            ({ table }) =>
              table ? <ObjectLink to={{ kind: 'TABLE', fullName: table }} /> : 'Hidden from you',
          ],
          ['Versions', ({ history }) => (history ? 'All' : 'Latest')],
          ['By', ({ addedBy }) => addedBy],
          ['Since', ({ addedAt }) => <Time at={addedAt} />],
          [
            '',
            ({ sharedAs }) => (
              <ReviewDialog
                title={`Stop sharing ${sharedAs}`}
                label="Remove"
                look="quiet danger"
                managedBy={subject.managedBy}
                confirm={sharedAs}
                propose={() => ({ unshareTable: { share, table: sharedAs } })}
              />
            ),
          ],
        ]}
      />
    </Section>
  );
}
