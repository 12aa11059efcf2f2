import { Link } from "react-router";
import type { Job } from "../../lib/api/client";
import { counted, date } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { NewJobForm } from "./NewJobForm";

function outcomeOf({
  round,
  proposed_images,
  searched_images,
  reviewed_images,
  task,
  settings,
}: Job): string {
  const parts = [
    proposed_images && `looked at ${counted(proposed_images, "image")}`,
    searched_images &&
      `searched ${counted(searched_images, "image")}${settings.continuous ? "" : ` in round ${round}`}`,
    searched_images && reviewed_images === searched_images && "review finished",
    task.state !== "succeeded" && task.state,
  ];
  return (parts.filter(Boolean).join(", ") || "done").replace(/^./, (first) => first.toUpperCase());
}

type Props = { volumeId: number; jobs: Job[]; mayStart: boolean };

/** Lists a volume's jobs, the latest first. */
export function JobHistory({ volumeId, jobs, mayStart }: Props) {
  return (
    <>
      <h2 className={ui.heading}>History</h2>
      <ul className={ui.cards}>
        {jobs.toReversed().map((job) => (
          <li key={job.id}>
            <Link to={`/jobs/${job.id}`}>
              <strong>Job {job.id}</strong>
              <span className={cx(ui.spacer, ui.clipped)}>{outcomeOf(job)}</span>
              <span className={ui.muted}>{date(job.created_at)}</span>
            </Link>
          </li>
        ))}
      </ul>
      {mayStart && (
        <details className={ui.card}>
          <summary>Start another job</summary>
          <NewJobForm volumeId={volumeId} first={false} />
        </details>
      )}
    </>
  );
}
