import { useState } from 'react';
import type { MaskKind, PolicyKind } from '../api/generated';
import { Check, Field, Select, TextArea } from '../ui/form';
import { ListField } from '../ui/list-field';
import type { Fields } from './fields';

const MASKS: readonly (readonly [MaskKind, string])[] = [
  ['REDACT', 'Redact: a constant'],
  ['LAST', 'Keep the last characters'],
  ['HASH', 'Hash: equal values still join'],
  ['NULL', 'NULL'],
  ['HIDE', 'Hide the column'],
  ['EXPRESSION', 'An expression'],
];

export function FilterFields({ start }: { start: Fields }) {
  return (
    <div>
      <TextArea
        label="Expression"
        name="expression"
        className="code"
        spellCheck={false}
        defaultValue={start.expression}
        hint="SQL over the columns, with backticks around a name such as `First Name`. It may call current_user(), is_member('group'), current_user_attribute('key') and your functions, as in c.s.in_region(column_tagged('region'))."
        required
      />
      <Check
        name="restrictive"
        label="Restrictive: it must hold whatever other filters allow"
        defaultChecked={start.restrictive}
      />
    </div>
  );
}

export function MaskFields({ start, onTable }: { start: Fields; onTable: boolean }) {
  const [kind, setKind] = useState<string>(start.mask);
  return (
    <>
      <div className="halves">
        <Select
          label="Mask"
          name="mask"
          options={MASKS}
          value={kind}
          onChange={({ target }) => setKind(target.value)}
        />
        {onTable && (
          <Field
            label="Column"
            name="column"
            defaultValue={start.column}
            placeholder="Or match columns by tags"
          />
        )}
      </div>
      {kind === 'LAST' && (
        <Field
          label="Characters to keep"
          name="count"
          type="number"
          min={0}
          defaultValue={start.count}
          required
        />
      )}
      {kind === 'REDACT' && (
        <div>
          <Field
            label="Constant"
            name="constant"
            defaultValue={start.constant}
            placeholder="[REDACTED]"
            hint="What readers get instead, without quotes."
          />
          <Check
            name="constantIsSql"
            label="It is not text but SQL, such as 0 or DATE '1970-01-01'"
            defaultChecked={start.constantIsSql}
          />
        </div>
      )}
      {kind === 'EXPRESSION' && (
        <TextArea
          label="Expression"
          name="expression"
          className="code"
          spellCheck={false}
          defaultValue={start.expression}
          hint="SQL of the column's type. It may call your functions, as in c.s.mask_ssn(masked_column())."
          required
        />
      )}
    </>
  );
}

/** Which tables, columns and readers the policy applies to. */
export function ReachFields({ start, kind }: { start: Fields; kind: PolicyKind }) {
  return (
    <>
      <div className="halves">
        <ListField
          label="To"
          name="to"
          defaultValue={start.to}
          placeholder={start.to?.length === 0 ? '' : 'Everybody'}
          hint="Whom it binds, besides recipients."
        />
        <ListField label="Except" name="except" defaultValue={start.except} hint="Whom it does not bind." />
      </div>
      {start.to?.length === 0 && (
        <Check
          name="toNobody"
          label="All whom it named were dropped. With To empty, keep binding only recipients"
          defaultChecked
        />
      )}
      <div className="halves">
        <ListField
          label="With tags"
          name="withTags"
          defaultValue={start.withTags}
          placeholder="Such as pii_type=email"
          hint="All must match."
        />
        <Field
          label="When"
          name="when"
          defaultValue={start.when}
          hint="On the table's tags, such as NOT has_tag('public')."
        />
      </div>
      {kind === 'COLUMN_MASK' && (
        <Field
          label="Match columns"
          name="matchColumns"
          defaultValue={start.matchColumns}
          hint="On a column's tags, such as has_tag('ssn') OR has_tag('email')."
        />
      )}
    </>
  );
}
