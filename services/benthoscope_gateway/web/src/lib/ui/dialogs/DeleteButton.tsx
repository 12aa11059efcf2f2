import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useId, useState } from "react";
import { type Fields, Form } from "../forms/Form";
import { Notes } from "../Notes";
import { cx, ui } from "../styles";
import { Dialog } from "./Dialog";

type Props<T> = {
  text: string;
  title: string;
  /** On the button that deletes. */
  action: string;
  /** Asks the server what would go. */
  preview: () => Promise<T>;
  remove: (field: Fields) => Promise<unknown>;
  children: (preview: T) => ReactNode;
};

type Preview = { obstacle: string | null };

/** A button that deletes something, but only after she has been told what goes with it. */
export function DeleteButton<T extends Preview>({ text, ...rest }: Props<T>) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {text}
      </button>
      {isOpen && <Question {...rest} close={() => setOpen(false)} />}
    </>
  );
}

type QuestionProps<T> = Omit<Props<T>, "text"> & { close: () => void };

/** Cancel has the focus, so that a hasty Enter loses nothing. */
function Question<T extends Preview>(props: QuestionProps<T>) {
  const { title, action, preview, remove, close, children } = props;
  const { data, error } = useQuery({
    queryKey: ["deletion", useId()],
    queryFn: preview,
    staleTime: "static",
    gcTime: 0,
  });
  return (
    <Dialog label={title} className={cx(ui.card, ui.question)} onClose={close}>
      <Form className={ui.stack} send={(field) => remove(field).then(close)}>
        <h2>{title}</h2>
        {!data && !error && <p className={ui.muted}>Finding out what would go with it…</p>}
        {data && !data.obstacle && children(data)}
        <Notes error={data?.obstacle ? new Error(`${data.obstacle}.`) : error} />
        <div className={ui.row}>
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button
            type="submit"
            className={cx(ui.primary, ui.danger)}
            disabled={!data || !!data.obstacle}
          >
            {action}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
