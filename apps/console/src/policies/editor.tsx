import { useState } from 'react';
import { ReviewForm } from '../access/review';
import { ApiError } from '../api/client';
import {
  CheckPolicyQuery,
  type MaskKind,
  type PolicyFieldsFragment,
  type PolicyKind,
} from '../api/generated';
import { ONCE, useOperation } from '../api/hooks';
import type { About } from '../explore/subject';
import { inputOf } from '../shell/address';
import { useDebounced } from '../ui/debounce';
import { Dialog } from '../ui/dialog';
import { Check, Field, Select, TextArea } from '../ui/form';
import { inWords, pairText } from '../ui/format';
import { Callout } from '../ui/states';
import { draftOf, isCheckable, maskIn, type Draft } from './draft';

const MASKS: readonly (readonly [MaskKind, string])[] = [
  ['REDACT', 'Redact: a constant'],
  ['LAST', 'Keep the last characters'],
  ['HASH', 'Hash: equal values still join'],
  ['NULL', 'NULL'],
  ['HIDE', 'Hide the column'],
  ['EXPRESSION', 'An expression'],
];

interface EditorProps extends About {
  kind: PolicyKind;
  /** The one to replace. */
  policy?: PolicyFieldsFragment;
}

export function PolicyEditor(props: EditorProps) {
  const noun = inWords(props.kind).toLowerCase();
  const trigger = props.policy
    ? ({ title: `Edit ${props.policy.name}`, label: 'Edit', look: 'quiet' } as const)
    : { title: `New ${noun} on ${props.subject.fullName}`, label: `New ${noun}` };
  return (
    <Dialog {...trigger} wide>
      {(close) => <Editor {...props} close={close} />}
    </Dialog>
  );
}

function Editor({ subject, kind, policy, close }: EditorProps & { close(): void }) {
  const on = inputOf(subject);
  const [draft, setDraft] = useState<Draft>({});
  return (
    <ReviewForm
      close={close}
      managedBy={subject.managedBy}
      propose={(form) => draftOf(kind, on, form)}
      extras={(form) => ({ onExisting: policy ? 'REPLACE' : 'FAIL', comment: form.optional('comment') })}
      onEdit={(form) => setDraft(draftOf(kind, on, form))}
    >
      <div className="halves">
        <Field label="Name" name="name" defaultValue={policy?.name} readOnly={Boolean(policy)} required />
        <Field label="Comment" name="comment" defaultValue={policy?.comment ?? ''} placeholder="Optional" />
      </div>
      {kind === 'ROW_FILTER' ? (
        <FilterFields policy={policy} />
      ) : (
        <MaskFields subject={subject} policy={policy} />
      )}
      <div className="halves">
        <Field
          label="With tags"
          name="withTags"
          defaultValue={policy?.withTags.map(pairText).join(', ')}
          hint="Applies only where all match, such as pii_type=email."
        />
        <Field
          label="Except"
          name="except"
          defaultValue={policy?.except.join(', ')}
          hint="Principals to whom it does not apply."
        />
      </div>
      <div className="halves">
        <Field
          label="When"
          name="when"
          defaultValue={policy?.when ?? ''}
          hint="A condition on the table's tags, such as NOT has_tag('public')."
        />
        <Field
          label="Only for"
          name="to"
          defaultValue={policy?.to?.join(', ')}
          hint="Principals whom it binds, besides recipients. By default, everybody."
        />
      </div>
      {kind === 'COLUMN_MASK' && (
        <Field
          label="Matching"
          name="matchColumns"
          defaultValue={policy?.matchColumns ?? ''}
          hint="A condition on a column's tags, such as has_tag('ssn') OR has_tag('email')."
        />
      )}
      <Verdict draft={useDebounced(draft)} />
    </ReviewForm>
  );
}

function FilterFields({ policy }: Pick<EditorProps, 'policy'>) {
  return (
    <div>
      <TextArea
        label="Expression"
        name="expression"
        className="code"
        spellCheck={false}
        defaultValue={policy?.definition}
        hint="SQL over the columns. It may call current_user(), is_member('group') and current_user_attribute('key')."
        required
      />
      <Check
        name="restrictive"
        label="Restrictive: it must hold whatever other filters allow"
        defaultChecked={policy?.role === 'CONDITION'}
      />
    </div>
  );
}

function MaskFields({ subject, policy }: Pick<EditorProps, 'subject' | 'policy'>) {
  const saved = maskIn(policy?.definition ?? 'REDACT');
  const [kind, setKind] = useState<string>(saved.kind);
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
        {subject.kind === 'TABLE' && (
          <Field
            label="Column"
            name="column"
            defaultValue={policy?.column ?? ''}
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
          defaultValue={saved.count ?? 4}
          required
        />
      )}
      {(kind === 'EXPRESSION' || kind === 'REDACT') && (
        <TextArea
          label={kind === 'REDACT' ? 'Constant, if not the default' : 'Expression'}
          name="expression"
          className="code"
          spellCheck={false}
          rows={kind === 'REDACT' ? 1 : 3}
          defaultValue={saved.expression ?? ''}
          required={kind === 'EXPRESSION'}
        />
      )}
    </>
  );
}

/** The server's own check, run as the steward types. */
function Verdict({ draft }: { draft: Draft }) {
  const { data, error } = useOperation(CheckPolicyQuery, draft, { ...ONCE, enabled: isCheckable(draft) });
  const expression = draft.rowFilter?.expression ?? draft.columnMask?.mask.expression ?? '';
  return (
    <div className="verdict" aria-live="polite">
      {error ? (
        <Callout tone="danger">
          {error.message}
          {error instanceof ApiError && error.position && <Place text={expression} {...error.position} />}
        </Callout>
      ) : (
        data && <Callout tone="good">The policy is valid.</Callout>
      )}
    </div>
  );
}

function Place({ text, line, column }: { text: string; line: number; column: number }) {
  const written = text.split('\n')[line - 1] ?? '';
  const [, word, rest] = /^(\w+|.?)(.*)$/s.exec(written.slice(column - 1)) ?? [];
  return (
    <p className="code comment">
      {written.slice(0, column - 1)}
      <mark>{word || '…'}</mark>
      {rest}
    </p>
  );
}
