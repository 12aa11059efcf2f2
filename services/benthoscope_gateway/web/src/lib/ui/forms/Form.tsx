import { useMutation } from "@tanstack/react-query";
import { type MouseEvent, type ReactNode, useRef } from "react";
import { Notes } from "../Notes";
import { ui } from "../styles";

export type Fields = (name: string) => string;

type Props = {
  className?: string;
  send: (field: Fields) => Promise<unknown>;
  /** Said once it has worked. */
  done?: string;
  /** It leads to another page, and must not be sent again while that one loads. */
  once?: boolean;
  children: ReactNode;
};

const textOf = (data: FormData) => JSON.stringify([...data]);

/** The first click of a double click may have been answered before the second comes. */
function ignoreSecondClick(event: MouseEvent) {
  if (event.detail > 1 && (event.target as Element).closest("[type=submit]"))
    event.preventDefault();
}

/** A form that shows the server's refusal, and keeps what was typed. */
export function Form({ className = ui.row, send, done, once, children }: Props) {
  // `isPending` changes only with the next render.
  const isLocked = useRef(false);
  const { mutate, isPending, isSuccess, error } = useMutation({
    async mutationFn(form: HTMLFormElement) {
      const data = new FormData(form);
      await send((name) => String(data.get(name) ?? ""));
      // What she has typed in the meantime is her next entry.
      if (!once && textOf(new FormData(form)) === textOf(data)) form.reset();
    },
    onSettled(_, failure) {
      isLocked.current = !!once && !failure;
    },
    meta: { showsError: true },
  });
  return (
    <form
      className={ui.stack}
      aria-busy={isPending}
      onClickCapture={ignoreSecondClick}
      onSubmit={(event) => {
        event.preventDefault();
        if (isLocked.current) return;
        isLocked.current = true;
        mutate(event.currentTarget);
      }}
    >
      <div className={className}>{children}</div>
      <Notes error={error} />
      {done && isSuccess && <output className={ui.muted}>✓ {done}</output>}
    </form>
  );
}
