import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Notes } from "../Notes";
import { ui } from "../styles";

export type Fields = (name: string) => string;

type Props = {
  className?: string;
  send: (field: Fields) => Promise<unknown>;
  /** Said once it has worked. */
  done?: string;
  children: ReactNode;
};

const textOf = (data: FormData) => JSON.stringify([...data]);

/** A form that shows the server's refusal, and keeps what was typed. */
export function Form({ className = ui.row, send, done, children }: Props) {
  const { mutate, isPending, isSuccess, error } = useMutation({
    async mutationFn(form: HTMLFormElement) {
      const data = new FormData(form);
      await send((name) => String(data.get(name) ?? ""));
      // What she has typed in the meantime is her next entry.
      if (textOf(new FormData(form)) === textOf(data)) form.reset();
    },
    meta: { showsError: true },
  });
  return (
    <form
      className={ui.stack}
      aria-busy={isPending}
      onSubmit={(event) => {
        event.preventDefault();
        if (!isPending) mutate(event.currentTarget);
      }}
    >
      <div className={className}>{children}</div>
      <Notes notes={[]} error={error} />
      {done && isSuccess && <output className={ui.muted}>✓ {done}</output>}
    </form>
  );
}
