import { useState } from 'react';
import { ReviewForm } from '../access/review';
import type { PolicyFieldsFragment, PolicyKind } from '../api/generated';
import type { About } from '../explore/subject';
import { inputOf } from '../shell/address';
import { useDebounced } from '../ui/debounce';
import { Dialog } from '../ui/dialog';
import { Check, Field } from '../ui/form';
import { inWords } from '../ui/format';
import { Changes } from './changes';
import { Conflict, Reload } from './conflict';
import { draftOf } from './draft';
import { FilterFields, MaskFields, ReachFields } from './editor-fields';
import { fieldsIn, fieldsOf, mergedFields, type Fields } from './fields';
import { Verdict } from './verdict';

interface EditorProps extends About {
  kind: PolicyKind;
  /** The one to edit, as it is now. */
  policy?: PolicyFieldsFragment;
  isBroken?: boolean;
  /** The names that a new one cannot have. */
  taken?: readonly string[];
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

function Editor({ subject, kind, policy, isBroken, taken = [], close }: EditorProps & { close(): void }) {
  // The version that is being edited moves on only when the steward has seen the newer one.
  const [{ base, start }, setOrigin] = useState({ base: policy, start: fieldsOf(policy) });
  const [fields, setFields] = useState(start);
  const [isSaved, setSaved] = useState(false);
  const draft = (typed: Fields) => draftOf(kind, inputOf(subject), typed, base);
  const settled = useDebounced(fields);
  const theirs = !isSaved && policy?.version !== base?.version ? policy : undefined;
  const carryOver = () => {
    const merged = mergedFields(fieldsOf(base), fields, fieldsOf(theirs));
    setOrigin({ base: theirs, start: merged });
    setFields(merged);
  };
  if (base && theirs) return <Conflict {...{ base, theirs, carryOver, close }} mine={fields} />;
  return (
    <ReviewForm
      close={close}
      managedBy={subject.managedBy}
      propose={(form) => draft(fieldsIn(form, start))}
      extras={(form) => ({ comment: fieldsIn(form, start).comment || undefined })}
      onEdit={(form) => setFields(fieldsIn(form, start))}
      onSaved={() => setSaved(true)}
      remedies={{ EDIT_CONFLICT: <Reload />, ALREADY_EXISTS: 'Choose another name, or edit that policy.' }}
    >
      <div className="halves">
        <Field
          label="Name"
          name="name"
          defaultValue={start.name}
          readOnly={Boolean(base)}
          required
          onChange={({ target }) =>
            target.setCustomValidity(
              taken.includes(target.value.trim().toLowerCase())
                ? 'This name is taken. Choose another, or edit that policy.'
                : '',
            )
          }
        />
        <Field label="Comment" name="comment" defaultValue={start.comment} placeholder="Optional" />
      </div>
      {kind === 'ROW_FILTER' ? (
        <FilterFields start={start} />
      ) : (
        <MaskFields start={start} onTable={subject.kind === 'TABLE'} />
      )}
      <ReachFields start={start} kind={kind} />
      {isBroken && (
        <Check
          name="rebind"
          label="Look up its columns, groups, tables and functions again by name"
          defaultChecked={start.rebind}
        />
      )}
      <Verdict draft={settled === start || fields === start || isSaved ? {} : draft(settled)} />
      {base && <Changes label="Your changes" policy={base} fields={fields} />}
    </ReviewForm>
  );
}
