import { navigate } from 'wouter/use-browser-location';
import { request } from '../api/client';
import { CreateCatalogMutation, CreateSchemaMutation, RegisterTableMutation } from '../api/generated';
import { manages, type About, type Subject } from '../explore/subject';
import { useMe } from '../session/me';
import { addressOfObject, quoted, type ObjectRef } from '../shell/address';
import { FOLDER_HINT, FOLDER_REMEDIES } from '../storage/places';
import { ChangeDialog } from '../ui/change';
import { Field, type Values } from '../ui/form';

export interface Creating {
  /** By default, its page opens. */
  onCreated?(object: ObjectRef): void;
}

export function open(object: ObjectRef): void {
  navigate(addressOfObject(object));
}

export function mayCreateIn(subject: Subject, privilege: string): boolean {
  const needs = [`USE ${subject.kind}`, privilege];
  return manages(subject) || needs.every((each) => subject.privileges.includes(each));
}

export function nameIn(container: ObjectRef, form: Values): string {
  return `${container.fullName}.${quoted(form.text('name'))}`;
}

const detailsOf = (form: Values) => ({
  comment: form.optional('comment'),
  managedLocation: form.optional('managedLocation'),
});

function ContainerFields() {
  return (
    <>
      <Field label="Name" name="name" required />
      <Field label="Comment" name="comment" />
      <Field
        label="Managed location"
        name="managedLocation"
        hint="Optional. Where Weir keeps the tables that it creates here."
      />
    </>
  );
}

export function NewCatalog({ onCreated = open }: Creating) {
  if (!useMe().privileges.includes('CREATE CATALOG')) return null;
  const create = async (form: Values) => {
    const outcome = await request(CreateCatalogMutation, {
      name: quoted(form.text('name')),
      ...detailsOf(form),
    });
    if (outcome.createCatalog.catalog) onCreated(outcome.createCatalog.catalog);
    return outcome;
  };
  return (
    <ChangeDialog
      title="New catalog"
      label="New catalog"
      submit="Create"
      done="The catalog is created"
      remedies={FOLDER_REMEDIES}
      change={create}
    >
      <ContainerFields />
    </ChangeDialog>
  );
}

export function NewSchema({ subject, onCreated = open }: About & Creating) {
  if (!mayCreateIn(subject, 'CREATE SCHEMA')) return null;
  const create = async (form: Values) => {
    const outcome = await request(CreateSchemaMutation, { name: nameIn(subject, form), ...detailsOf(form) });
    if (outcome.createSchema.schema) onCreated(outcome.createSchema.schema);
    return outcome;
  };
  return (
    <ChangeDialog
      title={`New schema in ${subject.name}`}
      label="New schema"
      submit="Create"
      done="The schema is created"
      remedies={FOLDER_REMEDIES}
      change={create}
    >
      <ContainerFields />
    </ChangeDialog>
  );
}

export function RegisterTable({ subject, onCreated = open }: About & Creating) {
  if (!mayCreateIn(subject, 'CREATE TABLE')) return null;
  const register = async (form: Values) => {
    const outcome = await request(RegisterTableMutation, {
      name: nameIn(subject, form),
      location: form.text('location'),
      comment: form.optional('comment'),
    });
    if (outcome.registerTable.table) onCreated(outcome.registerTable.table);
    return outcome;
  };
  return (
    <ChangeDialog
      title={`Register a table in ${subject.fullName}`}
      label="Register a table"
      submit="Register"
      done="The table is registered"
      change={register}
      remedies={FOLDER_REMEDIES}
    >
      <p>This gives a Delta table a name, and changes none of its files.</p>
      <Field label="Folder" name="location" hint={FOLDER_HINT} required />
      <Field label="Name" name="name" required />
      <Field label="Comment" name="comment" />
    </ChangeDialog>
  );
}
