import { request } from '../api/client';
import { DeclareLineageMutation } from '../api/generated';
import { ChangeDialog } from '../ui/change';
import { Field } from '../ui/form';

export function DeclareLineage({ name, column }: { name: string; column: string | undefined }) {
  return (
    <ChangeDialog
      title="Declare lineage"
      label="Declare lineage"
      wide
      submit="Declare"
      done="The lineage is declared"
      change={(form) => {
        const end = (side: string) => ({ name: form.text(side), column: form.optional(`${side}Column`) });
        return request(DeclareLineageMutation, { from: end('from'), to: end('to') });
      }}
    >
      <p>For what no writer reports. Tags and their masks follow a declared column at once.</p>
      <div className="halves">
        <Field label="From" name="from" placeholder="A full name, a path or a URI" required />
        <Field label="From column" name="fromColumn" placeholder="Optional" />
      </div>
      <div className="halves">
        <Field label="To" name="to" defaultValue={name} required />
        <Field label="To column" name="toColumn" defaultValue={column} placeholder="Optional" />
      </div>
    </ChangeDialog>
  );
}
