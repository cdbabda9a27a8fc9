import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { ManagedNote } from '../access/managed';
import { ReviewDialog } from '../access/review';
import { PrincipalQuery, type PersonFragment } from '../api/generated';
import { useOperation } from '../api/hooks';
import { useMe } from '../session/me';
import { addressOf } from '../shell/address';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { Page, Section } from '../ui/page';
import { Empty, Loaded, Refused } from '../ui/states';
import { Table } from '../ui/table';
import { AccessKeys } from './access-keys';
import { KEEP_AN_ADMIN } from './last-admin';
import { Groups, Members } from './membership';
import { Owned } from './owned';
import { RotateProfile } from './profiles';
import { Tokens } from './tokens';

const BUILT_IN = ['admins', 'everyone'];

export function PrincipalPage({ name }: { name: string }) {
  const me = useMe();
  const query = useOperation(PrincipalQuery, { name });
  const person = query.data?.principal;
  return (
    <Page
      title={person?.name ?? name}
      above={
        <div className="crumbs">
          <Link href={addressOf('access')}>Access</Link>/
        </div>
      }
      about={person && `${inWords(person.kind)}${person.active ? '' : ', disabled'}`}
      actions={
        person && (
          <>
            <Link href={addressOf('access', { tab: 'reports', principal: person.name })}>Access report</Link>
            {me.isAdmin && person.kind === 'RECIPIENT' && person.active && (
              <RotateProfile recipient={person.name} />
            )}
            {me.isAdmin && !BUILT_IN.includes(person.name) && <ActivationButton {...person} />}
          </>
        )
      }
    >
      <Loaded query={query}>
        {({ principal }) => {
          if (!principal) return <Empty title="No principal has this name" />;
          if (!me.isAdmin && principal.name !== me.name)
            return <Refused>Only admins see another principal's groups, attributes and tokens.</Refused>;
          return (
            <>
              <ManagedNote source={principal.managedBy} />
              <div className="halves">
                {principal.kind === 'GROUP' ? (
                  <Members name={name} managedBy={principal.managedBy} />
                ) : (
                  <Attributes {...principal} />
                )}
                <Groups name={name} />
              </div>
              {principal.kind !== 'RECIPIENT' && <Owned owner={principal.name} mayReassign={me.isAdmin} />}
              {principal.kind !== 'GROUP' && <Tokens principal={name} />}
              {principal.kind !== 'GROUP' && principal.kind !== 'RECIPIENT' && (
                <AccessKeys principal={name} />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function ActivationButton({ name: principal, kind, active }: PersonFragment) {
  const verb = active ? 'Disable' : 'Enable';
  return (
    <>
      {kind !== 'GROUP' && (
        <ReviewDialog
          title={`${verb} ${principal}`}
          label={verb}
          {...(active && { confirm: principal })}
          propose={() => ({ active: { principal, active: !active } })}
          remedies={{ IN_USE: KEEP_AN_ADMIN }}
        >
          <p>{active ? 'All its tokens and keys end at once.' : 'Its earlier tokens and keys stay ended.'}</p>
        </ReviewDialog>
      )}
      <ReviewDialog
        title={`Drop ${principal}`}
        label="Drop"
        look="danger"
        confirm={principal}
        propose={() => ({ dropPrincipal: principal })}
        remedies={{
          IN_USE:
            'If it owns anything, close this and choose Reassign under Owns. If it is the last admin who can always sign in, give another admin a token with no expiry.',
        }}
        onSaved={() => navigate(addressOf('access'))}
      >
        <p>Its grants, denies and memberships go with it. This cannot be undone.</p>
      </ReviewDialog>
    </>
  );
}

function Attributes({ name: principal, attributes }: PersonFragment) {
  const { isAdmin } = useMe();
  return (
    <Section
      title="Attributes"
      actions={
        isAdmin && (
          <ReviewDialog
            title={`Set an attribute of ${principal}`}
            label="Set"
            propose={(form) => ({
              attributes: { principal, set: [{ key: form.text('key'), value: form.raw('value') }] },
            })}
          >
            <p>Filters, masks and views that read it apply with the new value at once.</p>
            <Field label="Key" name="key" required />
            <Field label="Value" name="value" />
          </ReviewDialog>
        )
      }
    >
      <Table
        label="Attributes"
        items={attributes ?? []}
        empty={<Empty title="None are set" />}
        columns={[
          ['Key', ({ key }) => <code>{key}</code>],
          ['Value', ({ value }) => value],
          [
            '',
            ({ key }) =>
              isAdmin && (
                <ReviewDialog
                  title={`Unset ${key}`}
                  label="Unset"
                  look="quiet"
                  propose={() => ({ attributes: { principal, unset: [key] } })}
                >
                  <p>Filters, masks and views that read it get NULL.</p>
                </ReviewDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}
