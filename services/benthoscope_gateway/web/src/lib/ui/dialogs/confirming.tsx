/** Asks before a change takes annotations out of the exports. */

import { create } from "zustand";
import { ApiError } from "../../api/errors";
import { cx, ui } from "../styles";
import { Dialog } from "./Dialog";

type Question = { title: string; text: string; action: string };

const useQuestion = create<{ open?: Question & { answer: (yes: boolean) => void } }>(() => ({}));

/** Resolves to whether she agrees. A question that is still open is answered with no. */
export function ask(question: Question): Promise<boolean> {
  useQuestion.getState().open?.answer(false);
  return new Promise((resolve) => {
    function answer(yes: boolean) {
      useQuestion.setState({ open: undefined });
      resolve(yes);
    }
    useQuestion.setState({ open: { ...question, answer } });
  });
}

// An answer on another page would act on something that she no longer sees.
addEventListener("popstate", () => useQuestion.getState().open?.answer(false));

/** Sends a request that takes `allow_loss`, and sends it again if she agrees to the loss. */
export async function confirmingLoss<T>(
  send: (query: { allow_loss: number }) => Promise<T>,
  allowed = 0,
): Promise<T> {
  try {
    return await send({ allow_loss: allowed });
  } catch (error) {
    if (!(error instanceof ApiError && error.loss)) throw error;
    const agrees = await ask({
      title: "Leave these annotations out?",
      text: `${error.message}.`,
      action: "Go on",
    });
    if (!agrees) throw new Error("You called it off, so nothing was changed.");
    return confirmingLoss(send, error.loss);
  }
}

/** Shows what `ask` asks. Cancel has the focus, so that a hasty Enter loses nothing. */
export function OpenQuestion() {
  const { open } = useQuestion();
  if (!open) return null;
  return (
    <Dialog
      label={open.title}
      className={cx(ui.card, ui.question)}
      onClose={() => open.answer(false)}
    >
      <div className={ui.stack}>
        <h2>{open.title}</h2>
        <p>{open.text}</p>
        <div className={ui.row}>
          <button type="button" onClick={() => open.answer(false)}>
            Cancel
          </button>
          <button
            type="button"
            className={cx(ui.primary, ui.danger)}
            onClick={() => open.answer(true)}
          >
            {open.action}
          </button>
        </div>
      </div>
    </Dialog>
  );
}
