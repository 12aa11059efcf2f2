/** The buttons that end a check, and that take a confirmation back. */

import { useMutation } from "@tanstack/react-query";
import { api, body } from "../../lib/api/client";
import { useWorkspace } from "../../lib/api/workspace";
import { saved } from "../../lib/outbox";
import { ask } from "../../lib/ui/dialogs/confirming";
import { counted } from "../../lib/ui/format";
import { keepFocus } from "../../lib/ui/keys";
import { notify } from "../../lib/ui/notices";
import { cx, ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { type Check, inCheck, rereadBulk } from "./queries";

type Props = { check: Check; label: string; primary?: boolean };

function Outcome({ work }: { work: Pick<ReturnType<typeof useLongWork>, "progress" | "error"> }) {
  return (
    <>
      {work.progress}
      {work.error && (
        <p role="alert" className={ui.warning}>
          {work.error.message}
        </p>
      )}
    </>
  );
}

export function Accept({ check, label, primary }: Props) {
  const { volumeId } = useWorkspace();
  const work = useLongWork({
    start: (chosen: Check, { wait }) =>
      body(
        api.POST("/api/v1/bulk-checks/{check_id}/accept", {
          params: { path: inCheck(chosen), query: { wait } },
        }),
      ),
    async finish(task) {
      const { count } = await fetchResult<Check>(task);
      recordFinal(volumeId, "a confirmation in bulk", "Press “Take back” beside the review.");
      notify(`Accepted ${counted(count, "animal")} in the detector’s name.`);
    },
    changesData: true,
  });
  return (
    <>
      <button
        type="button"
        className={cx(primary && ui.primary)}
        disabled={work.isPending}
        onClick={() => work.run(check)}
        {...keepFocus}
      >
        {label}
      </button>
      <Outcome work={work} />
    </>
  );
}

export function Close({ check, label, primary }: Props) {
  const closing = useMutation({
    async mutationFn() {
      await saved();
      const params = { path: inCheck(check) };
      await body(api.POST("/api/v1/bulk-checks/{check_id}/close", { params }));
    },
    onSettled: rereadBulk,
  });
  async function close() {
    const question = {
      title: "End the check without accepting?",
      text: `${counted(check.count, "animal")} could be accepted now. Your answers on the sample stay, but a later check needs a new sample.`,
      action: "End it",
    };
    if (!check.count || (await ask(question))) closing.mutate();
  }
  return (
    <button
      type="button"
      className={cx(primary && ui.primary)}
      disabled={closing.isPending}
      onClick={close}
      {...keepFocus}
    >
      {label}
    </button>
  );
}

export function TakeBack({ check }: { check: Check }) {
  const work = useLongWork({
    start: (chosen: Check, { wait }) =>
      body(
        api.POST("/api/v1/bulk-checks/{check_id}/take-back", {
          params: { path: inCheck(chosen), query: { wait } },
        }),
      ),
    finish: async () => notify("The confirmation is taken back."),
    changesData: true,
  });
  async function takeBack() {
    const agrees = await ask({
      title: `Take back ${counted(check.standing, "animal")}?`,
      text: "They will wait for an answer again, and accepting them in bulk again needs a new sample. Those that someone has answered since stay as they are.",
      action: "Take them back",
    });
    if (agrees) work.run(check);
  }
  return (
    <>
      <button type="button" disabled={work.isPending} onClick={takeBack} {...keepFocus}>
        Take back
      </button>
      <Outcome work={work} />
    </>
  );
}
