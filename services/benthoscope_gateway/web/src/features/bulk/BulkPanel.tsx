import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Job } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { cx, ui } from "../../lib/ui/styles";
import { useTree } from "../labels/queries";
import { TakeBack } from "./actions";
import { animalsOf, boundOf, bulkQuery, hasAccepted, isOpen, waitingOf } from "./queries";

/** Beside a review: the offer to confirm in bulk, an open check, and what was confirmed. */
export function BulkPanel({ job }: { job: Job }) {
  const { data: status } = useQuery(bulkQuery(job));
  const tree = useTree();
  if (!status) return null;
  const mayAnswer = can("annotator");
  const isOffered = mayAnswer && status.is_offered;
  const isUnderWay = mayAnswer && status.checks.some(isOpen);
  const confirmed = status.checks.filter(hasAccepted);
  if (!isOffered && !isUnderWay && !confirmed.length) return null;
  const page = `/jobs/${job.id}/bulk`;
  return (
    <section className={ui.stack} aria-label="Confirming in bulk">
      <h2>In bulk</h2>
      {isOffered && (
        <p className={cx(ui.advice, ui.ready)}>
          The detector is mostly right, and {waitingOf(tree, status)} are left. Check a sample
          instead of them all. <Link to={page}>Confirm the sure ones in bulk</Link>
        </p>
      )}
      {isUnderWay && (
        <p className={cx(ui.advice, ui.ready)}>
          A check of a sample is open. <Link to={page}>Go on with the check</Link>
        </p>
      )}
      {confirmed.map((check) => (
        <div key={check.id} className={ui.stack}>
          <p className={ui.muted}>
            {check.state === "accepted"
              ? `${animalsOf(tree, check.count, check.label_id)} accepted by the model. ${boundOf(check)}`
              : "A confirmation in bulk is not finished."}{" "}
            <Link to={page}>Details</Link>
          </p>
          {mayAnswer && check.state === "accepted" && <TakeBack check={check} />}
        </div>
      ))}
    </section>
  );
}
