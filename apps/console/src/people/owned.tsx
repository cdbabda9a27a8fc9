import { ReviewDialog } from '../access/review';
import { OwnedObjectsQuery, type SecurableKind } from '../api/generated';
import { usePaged } from '../api/hooks';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { ObjectLink } from '../ui/values';

/** Dropped tables, schedules and erasures have no page. */
const WITH_PAGE: readonly SecurableKind[] = [
  'CATALOG',
  'SCHEMA',
  'TABLE',
  'VIEW',
  'VOLUME',
  'FUNCTION',
  'TAG',
  'SHARE',
  'STORAGE_CREDENTIAL',
  'EXTERNAL_LOCATION',
];

export function Owned({ owner, mayReassign }: { owner: string; mayReassign: boolean }) {
  const owned = usePaged(OwnedObjectsQuery, { owner }, (data) => data.ownedObjects);
  return (
    <Section
      title="Owns"
      about="What it owns itself, not through a group."
      actions={mayReassign && Boolean(owned.data?.length) && <Reassign owner={owner} />}
    >
      <PagedTable
        label="Owned objects"
        list={owned}
        empty={<Empty title="Nothing" />}
        columns={[
          [
            'Name',
            ({ kind: written, name }) => {
              const kind = WITH_PAGE.find((each) => each === written.replaceAll(' ', '_'));
              return kind ? <ObjectLink to={{ kind, fullName: name }} /> : name;
            },
          ],
          ['Kind', ({ kind }) => inWords(kind)],
        ]}
      />
    </Section>
  );
}

function Reassign({ owner }: { owner: string }) {
  return (
    <ReviewDialog
      title={`Reassign what ${owner} owns`}
      label="Reassign"
      propose={(form) => ({ reassignOwned: { owner, to: form.text('to') } })}
    >
      <p>The new owner gains every privilege on these objects. {owner} keeps only what is granted.</p>
      <Field label="New owner" name="to" hint="A group outlasts its members." required />
    </ReviewDialog>
  );
}
