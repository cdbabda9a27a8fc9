import { GrantsQuery } from '../api/generated';
import { usePaged } from '../api/hooks';
import { manages, type About, type Subject } from '../explore/subject';
import { useMe } from '../session/me';
import { inputOf } from '../shell/address';
import { Check } from '../ui/form';
import { ListField } from '../ui/list-field';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, ObjectLink, Time } from '../ui/values';
import { ReviewDialog } from './review';

export function Grants({ subject }: About) {
  const on = inputOf(subject);
  const { isAdmin } = useMe();
  // MANAGE cannot be held on the metastore, which belongs to the admins.
  const mayGrant = subject.kind === 'METASTORE' ? isAdmin : manages(subject);
  const grants = usePaged(GrantsQuery, { on }, (data) => data.securable?.grants);
  return (
    <Section
      title="Grants"
      about={mayGrant ? 'A deny beats every grant.' : 'Those that reach you.'}
      actions={
        mayGrant && (
          <>
            <NewGrant subject={subject} effect="deny" />
            <NewGrant subject={subject} effect="grant" />
          </>
        )
      }
    >
      <PagedTable
        label="Grants"
        list={grants}
        empty={<Empty title="Nothing is granted here" />}
        columns={[
          ['Principal', ({ principal }) => <strong>{principal}</strong>],
          [
            'Privilege',
            ({ privilege, effect }) =>
              effect === 'DENY' ? (
                <Badge tone="danger">Denied {privilege}</Badge>
              ) : (
                <Badge tone="good">{privilege}</Badge>
              ),
          ],
          ['Set on', (grant) => (grant.inherited ? <ObjectLink to={grant.on} tab="access" /> : 'Here')],
          ['By', ({ grantedBy }) => grantedBy],
          [
            'Since',
            ({ grantedAt, expiresAt }) => (
              <>
                <Time at={grantedAt} />
                {expiresAt && (
                  <small>
                    until <Time at={expiresAt} />
                  </small>
                )}
              </>
            ),
          ],
          [
            '',
            ({ inherited, principal, privilege, effect }) =>
              mayGrant &&
              !inherited && (
                <ReviewDialog
                  title={`Revoke ${effect === 'DENY' ? 'the deny of ' : ''}${privilege} from ${principal}`}
                  label="Revoke"
                  look="quiet"
                  managedBy={subject.managedBy}
                  propose={() => ({ removeGrant: { on, principal, privilege, effect } })}
                >
                  <p>
                    This takes only this {effect === 'DENY' ? 'deny' : 'grant'} on {nameOf(subject)}. Every
                    other row stays.
                  </p>
                </ReviewDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}

function nameOf({ kind, fullName }: Subject): string {
  return kind === 'METASTORE' ? 'the metastore' : fullName;
}

function NewGrant({ subject, effect }: About & { effect: 'grant' | 'deny' }) {
  const verb = effect === 'grant' ? 'Grant' : 'Deny';
  return (
    <ReviewDialog
      title={`${verb} on ${nameOf(subject)}`}
      label={verb}
      look={effect === 'grant' ? 'primary' : undefined}
      managedBy={subject.managedBy}
      propose={(form) => ({
        [effect]: {
          on: inputOf(subject),
          principals: form.items('principals'),
          privileges: form.checked('privileges'),
        },
      })}
    >
      <ListField label="Principals" name="principals" required />
      <fieldset className="choices">
        <legend>Privileges</legend>
        {subject.grantablePrivileges.map((privilege) => (
          <Check key={privilege} name="privileges" value={privilege} label={privilege} />
        ))}
      </fieldset>
    </ReviewDialog>
  );
}
