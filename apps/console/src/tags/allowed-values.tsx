import type { TagDefinitionFragment } from '../api/generated';
import type { Values } from '../ui/form';
import { ListField } from '../ui/list-field';
import { Badge } from '../ui/values';

interface Allowed {
  values: TagDefinitionFragment['allowedValues'];
}

export function AllowedValues({ values }: Allowed) {
  if (!values) return <span className="muted">Any value</span>;
  return (
    <div className="row">
      {values.map((value) => (
        <Badge key={value} tone="info">
          {value}
        </Badge>
      ))}
    </div>
  );
}

export function AllowedValuesField({ values }: Allowed) {
  return (
    <ListField
      label="Allowed values"
      name="values"
      defaultValue={values}
      hint="With none, any value is allowed."
    />
  );
}

export function allowedValuesIn(form: Values): string[] | undefined {
  const values = form.items('values');
  return values.length > 0 ? values : undefined;
}
