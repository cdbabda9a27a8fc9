import { ReviewDialog } from '../access/review';
import { GroupsQuery, MembersQuery, type SourceFragment } from '../api/generated';
import { usePaged } from '../api/hooks';
import { inWords } from '../ui/format';
import { ListField } from '../ui/list-field';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { KEEP_AN_ADMIN } from './last-admin';
import { PrincipalLink } from './principals';

export function Members({ name: group, managedBy }: { name: string; managedBy: SourceFragment | null }) {
  return (
    <Section
      title="Members"
      actions={
        group !== 'everyone' && (
          <ReviewDialog
            title={`Add to ${group}`}
            label="Add"
            managedBy={managedBy}
            propose={(form) => ({ members: { group, add: form.items('add') } })}
          >
            <ListField label="Principals" name="add" required />
          </ReviewDialog>
        )
      }
    >
      <PagedTable
        label="Members"
        list={usePaged(MembersQuery, { name: group }, (data) => data.principal?.members)}
        empty={<Empty title="No direct members" />}
        columns={[
          ['Name', ({ name }) => <PrincipalLink name={name} />],
          ['Kind', ({ kind }) => inWords(kind)],
          [
            '',
            ({ name }) => (
              <ReviewDialog
                title={`Remove ${name} from ${group}`}
                label="Remove"
                look="quiet"
                managedBy={managedBy}
                propose={() => ({ members: { group, remove: [name] } })}
                remedies={{ IN_USE: KEEP_AN_ADMIN }}
              >
                <p>
                  What is granted or denied to {group} no longer reaches {name} this way.
                </p>
              </ReviewDialog>
            ),
          ],
        ]}
      />
    </Section>
  );
}

export function Groups({ name }: { name: string }) {
  return (
    <Section title="Member of">
      <PagedTable
        label="Groups"
        list={usePaged(GroupsQuery, { name }, (data) => data.principal?.groups)}
        empty={<Empty title="No group" />}
        columns={[['Group, directly or not', (group) => <PrincipalLink name={group.name} />]]}
      />
    </Section>
  );
}
