import { useState } from 'react';
import { Link } from 'wouter';
import { request } from '../api/client';
import { CreatePrincipalMutation, PrincipalsQuery, type PrincipalKind } from '../api/generated';
import { usePaged } from '../api/hooks';
import { useMe } from '../session/me';
import { addressOf } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { useDebounced } from '../ui/debounce';
import { Field } from '../ui/form';
import { inWords, pairText } from '../ui/format';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { PagedTable } from '../ui/table';
import { Badge, Time } from '../ui/values';
import { NewRecipient } from './profiles';

export function Principals({ kind }: { kind: PrincipalKind }) {
  const [filter, setFilter] = useState('');
  const settled = useDebounced(filter.trim());
  const list = usePaged(
    PrincipalsQuery,
    { kind, like: settled ? `*${settled}*` : undefined },
    (data) => data.principals,
  );
  const title = `${inWords(kind)}s`;
  return (
    <Section
      title={title}
      actions={
        <>
          <input
            aria-label="Filter by name"
            placeholder="Filter by name"
            onChange={({ target }) => setFilter(target.value)}
          />
          {useMe().isAdmin && (kind === 'RECIPIENT' ? <NewRecipient /> : <NewPrincipal kind={kind} />)}
        </>
      }
    >
      <PagedTable
        label={title}
        list={list}
        empty={<Empty title={`No ${title.toLowerCase()}`} />}
        columns={[
          ['Name', ({ name }) => <PrincipalLink name={name} />],
          [
            'Status',
            ({ active }) => <Badge tone={active ? 'good' : 'plain'}>{active ? 'Active' : 'Disabled'}</Badge>,
          ],
          ['Attributes', ({ attributes }) => <code>{attributes?.map(pairText).join(', ')}</code>],
          ['Source', ({ source }) => (source === 'LOCAL' ? 'Local' : source)],
          ['Created', ({ createdAt }) => <Time at={createdAt} />],
        ]}
      />
    </Section>
  );
}

export function PrincipalLink({ name }: { name: string }) {
  return (
    <Link className="object" href={addressOf('access', { principal: name })}>
      <span>{name}</span>
    </Link>
  );
}

function NewPrincipal({ kind }: { kind: PrincipalKind }) {
  const title = `New ${inWords(kind).toLowerCase()}`;
  return (
    <ChangeDialog
      title={title}
      label={title}
      look="primary"
      submit="Create"
      done="Created"
      change={(form) => request(CreatePrincipalMutation, { kind, name: form.text('name') })}
    >
      <Field label="Name" name="name" required />
    </ChangeDialog>
  );
}
