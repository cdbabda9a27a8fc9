import { useIsMutating } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { useEffect, useId, useLayoutEffect, useState, type MouseEvent, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import { DialogGuardContext, type DialogGuard } from './dialog-guard';

export interface TriggerProps {
  /** The dialog's heading, and the name of a button that shows only an icon. */
  title: string;
  label: ReactNode;
  look?: 'primary' | 'quiet' | 'icon' | 'danger' | 'quiet danger';
  wide?: boolean;
}

/** A button, and the modal dialog that it opens. */
export function Dialog({
  title,
  label,
  look,
  wide,
  children,
}: TriggerProps & { children: (close: () => void) => ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  const name = look === 'icon' ? title : undefined;
  return (
    <>
      <button
        type="button"
        className={look}
        aria-label={name}
        title={name}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      >
        {label}
      </button>
      {isOpen &&
        createPortal(
          <Modal title={title} wide={wide} onClose={() => setOpen(false)}>
            {children}
          </Modal>,
          document.body,
        )}
    </>
  );
}

interface ModalProps {
  title: string;
  wide: boolean | undefined;
  onClose(): void;
  children: (close: () => void) => ReactNode;
}

const QUESTIONS = {
  typing: { text: 'Discard what you entered?', stay: 'Keep editing', leave: 'Discard' },
  result: { text: 'This is not shown again. Close it?', stay: 'Keep it open', leave: 'Close it' },
};

export function Modal({ title, wide, onClose, children }: ModalProps) {
  const id = useId();
  const [element, setElement] = useState<HTMLDialogElement | null>(null);
  const [guard] = useState<DialogGuard>({ changes: 0, holds: 'nothing', isClosed: false });
  const [objection, setObjection] = useState<keyof typeof QUESTIONS | 'busy'>();
  useLayoutEffect(() => element?.showModal(), [element]);
  useEffect(() => {
    const askFirst = (event: Event) => {
      if (guard.changes > 0 || guard.holds === 'result') event.preventDefault();
    };
    addEventListener('beforeunload', askFirst);
    return () => removeEventListener('beforeunload', askFirst);
  }, [guard]);
  const isChanging = useIsMutating() > 0;
  if (objection === 'busy' && !isChanging && guard.changes === 0) setObjection(undefined);

  const close = () => {
    if (guard.changes > 0) return setObjection('busy');
    guard.isClosed = true;
    // The element's own close gives the focus back to the button.
    element?.close();
  };
  const dismiss = () => {
    if (guard.changes > 0 || guard.holds === 'nothing') close();
    else setObjection(guard.holds);
  };
  return (
    <dialog
      ref={setElement}
      className={wide ? 'wide' : undefined}
      aria-labelledby={id}
      onChangeCapture={() => {
        if (guard.holds === 'nothing') guard.holds = 'typing';
      }}
      onClickCapture={ignoreSecondClick}
      onCancel={(event) => {
        if (event.target !== element) return;
        event.preventDefault();
        dismiss();
      }}
      onClose={({ target }) => {
        if (target !== element) return;
        // A browser closes a dialog at a repeated Escape, whatever the page says.
        if (guard.isClosed) onClose();
        else element.showModal();
      }}
    >
      <h2 id={id}>{title}</h2>
      <DialogGuardContext value={guard}>{children(close)}</DialogGuardContext>
      {objection === 'busy' && (
        <p className="objection" role="alert">
          The change is under way. This stays open until the server has answered.
        </p>
      )}
      {objection && objection !== 'busy' && (
        <div className="objection" role="alert">
          <strong>{QUESTIONS[objection].text}</strong>
          <button type="button" autoFocus onClick={() => setObjection(undefined)}>
            {QUESTIONS[objection].stay}
          </button>
          <button type="button" className="danger" onClick={close}>
            {QUESTIONS[objection].leave}
          </button>
        </div>
      )}
      <button type="button" className="icon close" aria-label="Close" onClick={dismiss}>
        <X />
      </button>
    </dialog>
  );
}

/** The second click of a double click would press the next step's button, which has not been seen yet. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest('.buttons, .objection')) return;
  event.preventDefault();
  event.stopPropagation();
}
