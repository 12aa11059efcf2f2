import { type ReactNode, useState } from "react";
import { type Fields, Form } from "../forms/Form";
import { useShortcuts } from "../keys";
import { cx, ui } from "../styles";
import { Dialog } from "./Dialog";

type Props = {
  text: string;
  hotkey?: string;
  title: string;
  /** On the button that does it. */
  action: string;
  danger?: boolean;
  send: (field: Fields) => Promise<unknown>;
  children: ReactNode;
};

/** A button that asks before it acts. */
export function DialogButton({ text, hotkey, title, action, danger, send, children }: Props) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  useShortcuts(hotkey ? [{ keys: [hotkey], run: () => setOpen(true) }] : []);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {hotkey && <kbd>{hotkey}</kbd>}
        {text}
      </button>
      {open && (
        <Dialog label={title} className={cx(ui.card, ui.question)} onClose={close}>
          <Form className={ui.stack} send={(field) => send(field).then(close)}>
            <h2>{title}</h2>
            {children}
            <div className={ui.row}>
              <button type="button" onClick={close}>
                Cancel
              </button>
              <button type="submit" className={danger ? cx(ui.primary, ui.danger) : ui.primary}>
                {action}
              </button>
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}
