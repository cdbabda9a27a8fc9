import { Pencil, Trash2 } from 'lucide-react';
import { Link } from 'wouter';
import { request } from '../api/client';
import { EditPropertiesMutation, type KeyValueInput } from '../api/generated';
import { addressOfObject } from '../shell/address';
import { ChangeDialog } from '../ui/change';
import { Field, TextArea, type Values } from '../ui/form';
import { Section } from '../ui/page';
import { Empty } from '../ui/states';
import { Table } from '../ui/table';
import { mayRewrite, type About } from './subject';

/** These make Weir delete data, so they are changed where their effect is shown. */
const RETENTION = /^(weir\.(retention|floor)\.|delta\.(log|deletedFile)RetentionDuration$)/i;

export function Properties({
  subject,
  properties,
  restricted,
}: About & { properties: readonly KeyValueInput[]; restricted: boolean }) {
  const mayEdit = mayRewrite({ ...subject, restricted });
  const actionsOn = (property: KeyValueInput) =>
    RETENTION.test(property.key) ? (
      <Link href={addressOfObject(subject, { tab: 'retention' })}>Retention</Link>
    ) : (
      mayEdit && (
        <>
          <SetProperty subject={subject} property={property} />
          <UnsetProperty subject={subject} name={property.key} />
        </>
      )
    );
  return (
    <Section
      title="Properties"
      about={!mayEdit && 'Changing them needs MODIFY, and SELECT without a filter or a mask.'}
      actions={mayEdit && <SetProperty subject={subject} />}
    >
      <Table
        label="Properties"
        items={properties}
        keyOf={({ key }) => key}
        empty={<Empty title="None are set" />}
        columns={[
          ['Key', ({ key }) => <code className="comment">{key}</code>],
          ['Value', ({ value }) => <span className="comment">{value}</span>],
          ['', actionsOn],
        ]}
      />
    </Section>
  );
}

function SetProperty({ subject, property }: About & { property?: KeyValueInput }) {
  const set = async (form: Values) => {
    const key = property?.key ?? form.text('key');
    if (RETENTION.test(key)) throw new Error(`Set ${key} on the Retention tab, which shows what it deletes.`);
    return request(EditPropertiesMutation, {
      table: subject.fullName,
      set: [{ key, value: form.raw('value') }],
    });
  };
  return (
    <ChangeDialog
      title={property ? `Edit ${property.key}` : 'Set a property'}
      label={property ? <Pencil /> : 'Set a property'}
      look={property && 'icon'}
      submit="Save"
      done="The property is saved"
      change={set}
    >
      <p>This makes a commit. A property that turns a Delta feature on can shut out older engines.</p>
      {!property && <Field label="Key" name="key" required />}
      <TextArea label="Value" name="value" rows={2} spellCheck={false} defaultValue={property?.value} />
    </ChangeDialog>
  );
}

function UnsetProperty({ subject, name }: About & { name: string }) {
  return (
    <ChangeDialog
      title={`Remove ${name}`}
      label={<Trash2 />}
      look="icon"
      submit="Remove"
      done="The property is removed"
      change={() => request(EditPropertiesMutation, { table: subject.fullName, unset: [name] })}
    >
      <p>This makes a commit. If the property has a default, that holds again.</p>
    </ChangeDialog>
  );
}
