import { useState, type ReactNode } from 'react';
import { useChange } from '../api/hooks';
import { Dialog, type TriggerProps } from './dialog';
import { ErrorNote, type Remedies } from './error-note';
import { Field, onSubmit, type Values } from './form';
import { notifyOf } from './notices';
import { OneTimeResult, useRescue } from './stranded';

interface ChangeProps<Result> {
  submit: string;
  /** What to say once it is done. */
  done?: string;
  change(values: Values): Promise<Result>;
  /** Marks the change as destructive: this name must be typed first. */
  confirm?: string;
  /** Shown in the form's place afterwards, such as a secret. */
  result?(result: Result): ReactNode;
  remedies?: Remedies;
  children?: ReactNode;
}

/** A button that opens a form, which makes one change. */
export function ChangeDialog<Result>({
  title,
  label,
  look,
  wide,
  ...form
}: TriggerProps & ChangeProps<Result>) {
  return (
    <Dialog {...{ title, label, look, wide }}>
      {(close) => <ChangeForm {...form} title={title} close={close} />}
    </Dialog>
  );
}

function ChangeForm<Result>({
  title,
  submit,
  done,
  change,
  confirm,
  result,
  remedies,
  children,
  close,
}: ChangeProps<Result> & { title: string; close(): void }) {
  const rescue = useRescue(title);
  const { mutate, data, error, isPending } = useChange(async (values: Values) => {
    const outcome = await change(values);
    if (result) rescue(result(outcome));
    return outcome;
  }, done);
  const [typed, setTyped] = useState('');
  if (result && data !== undefined) return <OneTimeResult close={close}>{result(data)}</OneTimeResult>;
  return (
    <form
      className="stack"
      onSubmit={onSubmit((values) => mutate(values, result ? {} : { onSuccess: close }))}
    >
      {children}
      {confirm !== undefined && <Confirmation name={confirm} onChange={setTyped} />}
      <ErrorNote error={error} remedies={remedies} />
      <div className="buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        <button
          className={confirm === undefined ? 'primary' : 'primary danger'}
          aria-busy={isPending}
          disabled={isPending || (confirm !== undefined && typed !== confirm)}
        >
          {submit}
        </button>
      </div>
    </form>
  );
}

export function Confirmation({ name, onChange }: { name: string; onChange(typed: string): void }) {
  return <Field label={`Type ${name} to confirm`} onChange={({ target }) => onChange(target.value.trim())} />;
}

/** A button that makes a harmless change at once. */
export function ChangeButton(props: {
  done?: string;
  change(): Promise<unknown>;
  look?: string;
  children: ReactNode;
}) {
  const { mutate, isPending } = useChange<void, unknown>(props.change, props.done);
  return (
    <button
      type="button"
      className={props.look}
      disabled={isPending}
      // A quick change is over before the second click of a double click.
      onClick={({ detail }) => detail < 2 && mutate(undefined, { onError: notifyOf })}
    >
      {props.children}
    </button>
  );
}
