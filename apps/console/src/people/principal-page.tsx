import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { ManagedNote } from '../access/managed';
import { request } from '../api/client';
import {
  ChangeAttributesMutation,
  DropPrincipalMutation,
  PrincipalQuery,
  SetActiveMutation,
  type PersonFragment,
} from '../api/generated';
import { useOperation } from '../api/hooks';
import { useMe } from '../session/me';
import { addressOf } from '../shell/address';
import { ChangeButton, ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';
import { inWords } from '../ui/format';
import { Page, Section } from '../ui/page';
import { Empty, Loaded, Refused } from '../ui/states';
import { Table } from '../ui/table';
import { Groups, Members } from './membership';
import { Tokens } from './tokens';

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
      actions={me.isAdmin && person && <Standing {...person} />}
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
              {principal.kind !== 'GROUP' && <Tokens principal={name} />}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Standing({ name: principal, kind, active }: PersonFragment) {
  const setActive = () => request(SetActiveMutation, { principal, active: !active });
  return (
    <>
      {kind !== 'GROUP' &&
        (active ? (
          <ChangeDialog
            title={`Disable ${principal}`}
            label="Disable"
            submit="Disable"
            done="Disabled"
            confirm={principal}
            change={setActive}
          >
            <p>All its tokens and keys end at once.</p>
          </ChangeDialog>
        ) : (
          <ChangeButton done="Enabled" change={setActive}>
            Enable
          </ChangeButton>
        ))}
      <ChangeDialog
        title={`Drop ${principal}`}
        label="Drop"
        look="danger"
        submit="Drop"
        done="Dropped"
        confirm={principal}
        change={async () => {
          const outcome = await request(DropPrincipalMutation, { principal });
          navigate(addressOf('access'));
          return outcome;
        }}
      >
        <p>Its grants and memberships go with it. This cannot be undone.</p>
      </ChangeDialog>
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
          <ChangeDialog
            title={`Set an attribute of ${principal}`}
            label="Set"
            submit="Set"
            done="The attribute is set"
            change={(form) =>
              request(ChangeAttributesMutation, {
                principal,
                set: [{ key: form.text('key'), value: form.raw('value') }],
              })
            }
          >
            <p>Filters and masks that read it apply with the new value at once.</p>
            <Field label="Key" name="key" required />
            <Field label="Value" name="value" />
          </ChangeDialog>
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
                <ChangeDialog
                  title={`Unset ${key}`}
                  label="Unset"
                  look="quiet"
                  submit="Unset"
                  done="The attribute is unset"
                  change={() => request(ChangeAttributesMutation, { principal, unset: [key] })}
                >
                  <p>Filters and masks that read it get NULL.</p>
                </ChangeDialog>
              ),
          ],
        ]}
      />
    </Section>
  );
}
