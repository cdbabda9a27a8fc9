import { useState } from 'react';
import { ReviewDialog, ReviewForm } from '../access/review';
import { FunctionDetailsQuery, type FunctionFieldsFragment } from '../api/generated';
import type { About } from '../explore/subject';
import { Reload } from '../policies/conflict';
import { quoted } from '../shell/address';
import { mayCreateIn, nameIn } from '../start/create';
import { Dialog } from '../ui/dialog';
import { Field, TextArea, type Values } from '../ui/form';
import { Snippet } from '../ui/values';

function parametersText({ parameters }: FunctionFieldsFragment): string {
  return parameters
    .map(({ name, type, default: value, comment }) =>
      [
        /^[a-z_]\w*$/i.test(name) ? name : quoted(name),
        type,
        value !== null && `DEFAULT ${value}`,
        comment !== null && `COMMENT '${comment.replaceAll(/['\\]/g, '\\$&')}'`,
      ]
        .filter(Boolean)
        .join(' '),
    )
    .join(',\n');
}

const definitionOf = (form: Values) => ({
  parameters: form.text('parameters'),
  returns: form.optional('returns'),
  body: form.text('body'),
});

function DefinitionFields({ definition }: { definition?: FunctionFieldsFragment }) {
  return (
    <>
      <TextArea
        label="Parameters"
        name="parameters"
        rows={2}
        spellCheck={false}
        hint="Such as: v STRING, n INT DEFAULT 4"
        defaultValue={definition && parametersText(definition)}
      />
      <Field
        label="Returns"
        name="returns"
        hint="Leave it empty for the type of the body."
        defaultValue={definition?.returns}
      />
      <TextArea
        label="Body"
        name="body"
        rows={4}
        spellCheck={false}
        hint="One expression, such as: right(v, n)"
        defaultValue={definition?.body ?? ''}
        required
      />
    </>
  );
}

export function NewFunction({ subject }: About) {
  if (!mayCreateIn(subject, 'CREATE FUNCTION')) return null;
  return (
    <ReviewDialog
      title={`New function in ${subject.fullName}`}
      label="New function"
      propose={(form) => ({ function: { name: nameIn(subject, form), ...definitionOf(form) } })}
      extras={(form) => ({ comment: form.optional('comment'), orReplace: false })}
    >
      <Field label="Name" name="name" required />
      <DefinitionFields />
      <Field label="Comment" name="comment" />
    </ReviewDialog>
  );
}

type ReplaceProps = About & { definition: FunctionFieldsFragment };

export function ReplaceFunction(props: ReplaceProps) {
  return (
    <Dialog title={`Replace ${props.subject.fullName}`} label="Edit" wide>
      {(close) => <Replacement {...props} close={close} />}
    </Dialog>
  );
}

function Replacement({ subject, definition, close }: ReplaceProps & { close(): void }) {
  // A reload must not pass a newer version off as the one that is being edited.
  const [base] = useState(definition);
  return (
    <ReviewForm
      close={close}
      managedBy={subject.managedBy}
      propose={(form) => ({ function: { name: subject.fullName, ...definitionOf(form) } })}
      extras={() => ({
        comment: subject.comment ?? undefined,
        orReplace: true,
        replacedBody: base.body ?? '',
      })}
      remedies={{
        EDIT_CONFLICT: (
          <Reload query={FunctionDetailsQuery}>Cancel, and start again from the new version.</Reload>
        ),
      }}
    >
      <p>Every policy and view that calls it changes with it. Its body is now:</p>
      <Snippet label="the current body" text={definition.body ?? ''} />
      <DefinitionFields definition={base} />
    </ReviewForm>
  );
}
