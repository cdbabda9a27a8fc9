import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { request } from '../api/client';
import { PreviewAccessQuery, type SourceFragment } from '../api/generated';
import { ONCE, useChange, useOperation } from '../api/hooks';
import { Confirmation } from '../ui/change';
import { Dialog, type TriggerProps } from '../ui/dialog';
import { ErrorNote, type Remedies } from '../ui/error-note';
import { onSubmit, Values } from '../ui/form';
import { Loaded } from '../ui/states';
import { Differences } from './differences';
import { ManagedNote } from './managed';
import { save, type PolicyExtras, type Proposal } from './proposal';

interface ReviewProps {
  propose(values: Values): Proposal;
  extras?(values: Values): PolicyExtras;
  onEdit?(values: Values): void;
  onSaved?(): void;
  managedBy?: SourceFragment | null | undefined;
  /** Marks the change as destructive: this name must be typed first. */
  confirm?: string;
  remedies?: Remedies;
  children?: ReactNode;
}

export function ReviewDialog({ title, label, look, ...form }: TriggerProps & ReviewProps) {
  return (
    <Dialog {...{ title, label, look }} wide>
      {(close) => <ReviewForm {...form} close={close} />}
    </Dialog>
  );
}

/** A change can be saved only as it was reviewed: any edit takes the review back. */
export function ReviewForm({
  propose,
  extras,
  onEdit,
  onSaved,
  managedBy,
  confirm,
  remedies,
  children,
  close,
}: ReviewProps & { close(): void }) {
  const review = useMutation({ mutationFn: (proposal: Proposal) => request(PreviewAccessQuery, proposal) });
  const saving = useChange(async (values: Values) => {
    const outcome = await save(review.variables ?? {}, extras?.(values));
    onSaved?.();
    return outcome;
  }, 'The change is saved');
  const [typed, setTyped] = useState('');
  const preview = review.data?.previewAccess;
  const grant = review.variables?.grant;
  const error = saving.error ?? review.error;
  const isUnconfirmed = preview !== undefined && confirm !== undefined && typed !== confirm;
  return (
    <form className="stack" onSubmit={onSubmit((values) => preview || review.mutate(propose(values)))}>
      <ManagedNote source={managedBy} />
      <div
        className="stack"
        onChange={({ currentTarget }) => {
          review.reset();
          saving.reset();
          setTyped('');
          const form = currentTarget.closest('form');
          if (form) onEdit?.(new Values(form));
        }}
      >
        {children}
      </div>
      {preview && (
        <div ref={bringForward} className="brought" tabIndex={-1}>
          <Differences
            {...preview}
            offer={
              grant && (
                <button type="button" onClick={() => review.mutate({ grant: { ...grant, withUse: true } })}>
                  Grant what is missing too
                </button>
              )
            }
          />
          {grant?.withUse && (
            <p className="muted">The missing USE privileges that you manage are granted too.</p>
          )}
        </div>
      )}
      {preview && confirm !== undefined && <Confirmation name={confirm} onChange={setTyped} />}
      <ErrorNote error={error} remedies={remedies} />
      <div className="buttons">
        <button type="button" onClick={close}>
          Cancel
        </button>
        {preview ? (
          // Not a submit button, so that a second Enter cannot save what nobody has read.
          <button
            key="save"
            type="button"
            className="primary"
            disabled={saving.isPending || isUnconfirmed}
            onClick={({ currentTarget: { form } }) =>
              form && saving.mutate(new Values(form), { onSuccess: close })
            }
          >
            Save
          </button>
        ) : (
          <button key="review" className="primary" aria-busy={review.isPending}>
            {review.isPending ? 'Reviewing…' : 'Review'}
          </button>
        )}
      </div>
    </form>
  );
}

function bringForward(element: HTMLElement | null): void {
  element?.focus();
}

/** Who would gain and lose, for a change that is saved in another way. */
export function Effect(proposal: Proposal) {
  return (
    <Loaded query={useOperation(PreviewAccessQuery, proposal, ONCE)}>
      {({ previewAccess }) => <Differences {...previewAccess} />}
    </Loaded>
  );
}
