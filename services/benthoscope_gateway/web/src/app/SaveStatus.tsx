import { useMutation } from "@tanstack/react-query";
import { useIneffective } from "../features/annotations/effects";
import { can } from "../lib/api/session";
import { describeEntries, outbox, useOutbox } from "../lib/outbox";
import { notify } from "../lib/ui/notices";
import { cx, ui } from "../lib/ui/styles";
import styles from "./SaveStatus.module.css";

/** The one indicator of whether all of the user's work has reached the server. */
export function SaveStatus() {
  const { waiting, refused, trouble } = useOutbox();
  const ineffective = useIneffective().outcomes.length;
  if (!can("annotator") && !waiting.length && !refused.length) {
    return <span className={styles.saveStatus}>{can("viewer") && "View only"}</span>;
  }
  function warning(): string | undefined {
    if (waiting.length && trouble) {
      return `${describeEntries(waiting)} unsaved, kept in this browser. ${trouble}`;
    }
    if (waiting.length) return undefined;
    if (refused.length) return `${describeEntries(refused)} refused`;
    return ineffective ? `${ineffective} had no effect` : undefined;
  }
  const problem = warning();
  const progress = waiting.length ? `Saving ${describeEntries(waiting)}…` : "✓ All saved";
  return (
    <output
      className={problem ? cx(styles.saveStatus, ui.warning, styles.warning) : styles.saveStatus}
      aria-label="Saving"
      title={problem}
    >
      {problem ? `⚠ ${problem}` : progress}
    </output>
  );
}

/** Shows the writes that the server has refused, until the user decides what becomes of them. */
export function RefusedWrites() {
  const { refused } = useOutbox();
  const resend = useMutation({
    mutationFn: () => outbox().resendRefused(),
    onSuccess(leftSomeOut) {
      if (leftSomeOut) notify("What you have answered anew since then was not sent again");
    },
  });
  function discard() {
    outbox().discardRefused();
    // A discarded verdict still looks given until its region is read anew.
    location.reload();
  }
  if (!refused.length) return null;
  const reasons = [...new Set(refused.map(({ refusal }) => refusal))];
  return (
    <div className={cx(ui.banner, ui.warning, styles.warning)} role="alert">
      <span>
        ⚠ The server refused {describeEntries(refused)}: {reasons.slice(0, 3).join("; ")}
      </span>
      <button type="button" disabled={resend.isPending} onClick={() => resend.mutate()}>
        Send again
      </button>
      <button type="button" onClick={discard}>
        Discard
      </button>
    </div>
  );
}
