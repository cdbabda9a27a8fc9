import { navigate } from 'wouter/use-browser-location';
import { ManagedNote } from '../access/managed';
import { request } from '../api/client';
import { DropObjectMutation, RenameObjectMutation, type SecurableKind } from '../api/generated';
import type { About, Subject } from '../explore/subject';
import { addressOf, addressOfObject, inputOf, partsOf, quoted } from '../shell/address';
import { STORAGE } from '../storage/places';
import { ChangeDialog } from '../ui/change';
import { Check, Field, type Values } from '../ui/form';
import { inWords } from '../ui/format';
import { ObjectLink } from '../ui/values';

const FILES =
  'The files of an external table stay. A managed table can be restored for 7 days, and is then deleted.';

/** What a drop does, for each kind that is renamed and dropped here. */
const EFFECTS: Partial<Record<SecurableKind, string>> = {
  CATALOG: `Its grants and policies go with it. ${FILES}`,
  SCHEMA: `Its grants and policies go with it. ${FILES}`,
  TABLE: FILES,
  VIEW: 'Its grants go with it. The tables that it reads stay.',
  VOLUME: 'Its grants go with it.',
  FUNCTION: 'It cannot be dropped while a policy, a view or another function calls it.',
  STORAGE_CREDENTIAL: 'Weir forgets its keys. It cannot be dropped while an external location uses it.',
  EXTERNAL_LOCATION: 'Its files stay. It cannot be dropped while it holds a table or a volume.',
};

/** In place of the server's advice, which names statements. */
const IN_USE: Partial<Record<SecurableKind, string | null>> = {
  CATALOG: null,
  SCHEMA: null,
  FUNCTION: 'Its page lists all that calls it, under Impact.',
};

export function RenameAndDrop({ subject }: About) {
  if (!EFFECTS[subject.kind]) return null;
  return (
    <>
      <Rename subject={subject} />
      <Drop subject={subject} />
    </>
  );
}

function Rename({ subject }: About) {
  const rename = async (form: Values) => {
    const outcome = await request(RenameObjectMutation, {
      on: inputOf(subject),
      to: quoted(form.text('name')),
    });
    const { securable } = outcome.rename;
    navigate(securable ? addressOfObject(securable) : addressAbove(subject), { replace: true });
    return outcome;
  };
  return (
    <ChangeDialog
      title={`Rename ${subject.fullName}`}
      label="Rename"
      submit="Rename"
      done="It is renamed"
      change={rename}
    >
      <ManagedNote source={subject.managedBy} />
      <p>Its grants, tags and policies stay. Queries and engines must use the new name.</p>
      <Field label="New name" name="name" defaultValue={subject.name} required />
    </ChangeDialog>
  );
}

function Drop({ subject }: About) {
  const { kind } = subject;
  const drop = async (form: Values) => {
    const outcome = await request(DropObjectMutation, { on: inputOf(subject), cascade: form.has('cascade') });
    navigate(addressAbove(subject), { replace: true });
    return outcome;
  };
  const isContainer = kind === 'CATALOG' || kind === 'SCHEMA';
  return (
    <ChangeDialog
      title={`Drop ${subject.fullName}`}
      label={`Drop ${inWords(kind).toLowerCase()}`}
      look="danger"
      submit="Drop"
      done="It is dropped"
      confirm={subject.name}
      change={drop}
      remedies={{ IN_USE: IN_USE[kind] }}
    >
      <ManagedNote source={subject.managedBy} />
      <p>{EFFECTS[kind]}</p>
      {(kind === 'TABLE' || kind === 'VIEW') && (
        <ObjectLink to={subject} tab="lineage">
          See what depends on it
        </ObjectLink>
      )}
      {isContainer && <Check name="cascade" label="Also drop everything in it" />}
    </ChangeDialog>
  );
}

function addressAbove({ kind, fullName }: Subject): string {
  if (kind === 'STORAGE_CREDENTIAL' || kind === 'EXTERNAL_LOCATION') return STORAGE;
  const parts = partsOf(fullName).slice(0, -1);
  if (parts.length === 0) return addressOf('explore');
  return addressOfObject({ kind: parts.length === 1 ? 'CATALOG' : 'SCHEMA', fullName: parts.join('.') });
}
