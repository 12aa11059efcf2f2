import { type ReactNode, useEffect, useRef } from "react";

type Props = {
  label: string;
  className?: string;
  /** Without it, Escape does not close the dialog. */
  onClose?: () => void;
  children: ReactNode;
};

/** A dialog that is modal for as long as it is rendered. */
export function Dialog({ label, className, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={label}
      className={className}
      // It comes at once, and `close` only later, when the next key may have opened it again.
      onCancel={onClose}
      onClose={onClose ?? (() => dialog.current?.showModal())}
    >
      {children}
    </dialog>
  );
}
