import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useChange, warningsIn } from '../api/hooks';
import { Confirmation } from '../ui/change';
import { Dialog, type TriggerProps } from '../ui/dialog';
import { onSubmit, type Values } from '../ui/form';
import { Callout } from '../ui/states';

interface RehearsedProps<Result> {
  label: string;
  run(values: Values, dryRun: boolean): Promise<Result>;
  report(dryRun: Result): ReactNode;
  /** The name that must be typed. */
  confirm(dryRun: Result): string;
  onStarted?(result: Result): void;
  children: ReactNode;
}

/** Deletes data only after a dry run with the same fields, and after the object's name is typed. */
export function RehearsedDialog<Result>({ title, look, ...form }: TriggerProps & RehearsedProps<Result>) {
  return (
    <Dialog title={title} label={form.label} look={look} wide>
      {(close) => <Rehearsal {...form} close={close} />}
    </Dialog>
  );
}

function Rehearsal<Result>({
  label,
  run,
  report,
  confirm,
  onStarted,
  children,
  close,
}: RehearsedProps<Result> & { close(): void }) {
  const dry = useMutation({ mutationFn: (values: Values) => run(values, true) });
  const real = useChange((values: Values) => run(values, false), 'The job has started');
  const [typed, setTyped] = useState('');
  const error = real.error ?? dry.error;
  const submit = (values: Values) => {
    if (!dry.isSuccess) return dry.mutate(values);
    real.mutate(dry.variables, {
      onSuccess: (result) => {
        close();
        onStarted?.(result);
      },
    });
  };
  return (
    <form className="stack" onSubmit={onSubmit(submit)}>
      <div
        className="stack"
        onChange={() => {
          dry.reset();
          real.reset();
          setTyped('');
        }}
      >
        {children}
      </div>
      {dry.isSuccess && (
        <>
          <section className="card padded stack" aria-label="Dry run">
            <h3>The dry run deleted nothing. It found:</h3>
            {report(dry.data)}
            {warningsIn(dry.data).map((warning) => (
              <Callout key={warning} tone="warning">
                {warning}
              </Callout>
            ))}
          </section>
          <Confirmation name={confirm(dry.data)} onChange={setTyped} />
        </>
      )}
      {error && <Callout tone="danger">{error.message}</Callout>}
      <div className="buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        {dry.isSuccess ? (
          <button className="primary danger" disabled={real.isPending || typed !== confirm(dry.data)}>
            {label}
          </button>
        ) : (
          <button className="primary" disabled={dry.isPending}>
            {dry.isPending ? 'Looking…' : 'Dry run'}
          </button>
        )}
      </div>
    </form>
  );
}
