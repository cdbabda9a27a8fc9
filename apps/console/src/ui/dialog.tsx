import { X } from 'lucide-react';
import { useId, useLayoutEffect, useState, type ReactNode } from 'react';
import { createPortal } from 'react-dom';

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

function Modal({ title, wide, onClose, children }: ModalProps) {
  const id = useId();
  const [element, setElement] = useState<HTMLDialogElement | null>(null);
  useLayoutEffect(() => element?.showModal(), [element]);
  // The element's own close gives the focus back to the button.
  const close = () => element?.close();
  return (
    <dialog ref={setElement} className={wide ? 'wide' : undefined} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children(close)}
      <button className="icon close" aria-label="Close" onClick={close}>
        <X />
      </button>
    </dialog>
  );
}
