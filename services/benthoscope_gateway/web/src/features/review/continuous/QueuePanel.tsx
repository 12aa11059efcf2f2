import { Link } from "react-router";
import { isActive } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted, percent } from "../../../lib/ui/format";
import { ui } from "../../../lib/ui/styles";
import { phaseTitle } from "../../tasks/TaskProgress";
import { LabelShares, ShareFound } from "./Shares";
import type { Review } from "./useReview";

/** The progress beside the queue, with a line on what the machine is doing. */
export function QueuePanel({ review }: { review: Review }) {
  const { job, progress, state } = review;
  const { task } = job;
  return (
    <section aria-label="Progress">
      <h2>Progress</h2>
      <ShareFound review={review} />
      {isActive(task) && (
        <p className={ui.advice}>
          {phaseTitle(task)}
          {task.state === "queued"
            ? ", when its turn comes"
            : task.total > 0 && `, ${percent(task.done / task.total)} done`}
        </p>
      )}
      {state === "paused" && task.error && <p className={ui.warning}>⚠ {task.error}</p>}
      {state === "picking" && !!progress.to_fit && can("annotator") && (
        <p className={ui.advice}>
          If you like,{" "}
          <Link to={`/jobs/${job.id}/refine`}>fit {counted(progress.to_fit, "circle")}</Link>.
        </p>
      )}
      <LabelShares review={review} />
    </section>
  );
}
