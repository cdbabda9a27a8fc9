import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { useChange, warningsIn } from '../api/hooks';
import { Confirmation } from '../ui/change';
import { Dialog, type TriggerProps } from '../ui/dialog';
import { ErrorNote, type Remedies } from '../ui/error-note';
import { onSubmit, type Values } from '../ui/form';
import { Callout } from '../ui/states';

interface RehearsedProps<Result> {
  label: string;
  run(values: Values, dryRun: boolean): Promise<Result>;
  report(dryRun: Result): ReactNode;
  /** The name that must be typed. None where the dry run found nothing to delete. */
  confirm(dryRun: Result): string | undefined;
  done?: string;
  remedies?(values: Values): Remedies;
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

export function Rehearsal<Result>({
  label,
  run,
  report,
  confirm,
  done = 'The job has started',
  remedies,
  onStarted,
  children,
  close,
}: RehearsedProps<Result> & { close(): void }) {
  const dry = useMutation({ mutationFn: (values: Values) => run(values, true) });
  const real = useChange((values: Values) => run(values, false), done);
  const [typed, setTyped] = useState('');
  const error = real.error ?? dry.error;
  const name = dry.isSuccess ? confirm(dry.data) : undefined;
  const start = (values: Values) =>
    real.mutate(values, {
      onSuccess: (result) => {
        close();
        onStarted?.(result);
      },
    });
  const submit = (values: Values) => {
    if (!dry.isSuccess) dry.mutate(values);
    // With no name to type, a second Enter would go past a report that nobody has read.
    else if (typed === name) start(dry.variables);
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
          {name !== undefined && <Confirmation name={name} onChange={setTyped} />}
        </>
      )}
      <ErrorNote error={error} remedies={dry.variables && remedies?.(dry.variables)} />
      <div className="buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        {dry.isSuccess ? (
          <button
            key="real"
            {...(name === undefined
              ? { type: 'button', className: 'primary', onClick: () => start(dry.variables) }
              : { className: 'primary danger' })}
            disabled={real.isPending || (name !== undefined && typed !== name)}
          >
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
