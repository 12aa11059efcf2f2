import { type ReactNode, useState } from "react";
import { Dialog } from "./Dialog";
import { type Fields, Form } from "./Form";

type Props = {
  text: string;
  title: string;
  /** On the button that does it. */
  action: string;
  danger?: boolean;
  send: (field: Fields) => Promise<unknown>;
  children: ReactNode;
};

/** A button that asks before it acts. */
export function DialogButton({ text, title, action, danger, send, children }: Props) {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {text}
      </button>
      {open && (
        <Dialog label={title} className="card question" onClose={close}>
          <Form className="stack" send={(field) => send(field).then(close)}>
            <h2>{title}</h2>
            {children}
            <div className="row">
              <button type="button" onClick={close}>
                Cancel
              </button>
              <button type="submit" className={danger ? "primary danger" : "primary"}>
                {action}
              </button>
            </div>
          </Form>
        </Dialog>
      )}
    </>
  );
}
