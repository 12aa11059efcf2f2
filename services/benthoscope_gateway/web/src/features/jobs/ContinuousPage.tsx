import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Job } from "../../lib/api/client";
import { volumeQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { BulkPanel } from "../bulk/BulkPanel";
import { LabelShares, ShareFound } from "../review/continuous/Shares";
import { useReview } from "../review/continuous/useReview";
import { SearchRest, WayOn } from "../review/continuous/WayOn";
import { FinishReview, mayFinish } from "../review/FinishReview";
import { TaskProgress } from "../tasks/TaskProgress";
import { SkippedFiles } from "../volumes/SkippedFiles";
import { Effort } from "./Effort";
import { JobHeading } from "./JobHeading";
import { NextCard } from "./Next";

/** How far a continuous review is, what the machine is doing, and what can be done besides picking. */
export function ContinuousPage({ job }: { job: Job }) {
  const review = useReview(job);
  const { data: volume } = useQuery(volumeQuery(job.volume_id));
  const { task } = job;
  const maySearch =
    can("annotator") && task.state === "succeeded" && !!job.model_id && job.unsearched_images > 0;
  return (
    <main className={ui.page}>
      <JobHeading job={job} title="Progress" />
      {can("annotator") ? <NextOfContinuous job={job} /> : <TaskProgress task={task} />}
      {review && (
        <section className={ui.card} aria-label="Progress">
          <ShareFound review={review} />
          <LabelShares review={review} />
        </section>
      )}
      <section className={cx(ui.card, ui.row)} aria-label="The machine’s work">
        <p className={ui.spacer}>
          {job.proposed_images > 0 &&
            `Benthoscope has looked for what stands out in ${counted(job.proposed_images, "image")}. `}
          {job.model_id
            ? `The latest detector has searched ${counted(job.searched_images, "image")}.`
            : review?.state !== "paused" &&
              "A detector trains by itself once it has enough examples."}
        </p>
        {can("annotator") && !!job.model_id && job.queue_learns && job.proposed_images > 0 && (
          <Link className={ui.button} to={`/jobs/${job.id}/sweep`}>
            Show unusual objects
          </Link>
        )}
        {maySearch && review?.state !== "unsearched" && <SearchRest job={job} />}
        {mayFinish(job) && review?.state !== "enough" && <FinishReview job={job} />}
      </section>
      {task.state === "succeeded" && <Notes notes={task.notes} />}
      <BulkPanel job={job} />
      <Effort job={job} />
      {volume && <SkippedFiles volume={volume} />}
    </main>
  );
}

/** The next step of a continuous review, with the progress of the machine's work. */
export function NextOfContinuous({ job }: { job: Job }) {
  const review = useReview(job);
  const { task } = job;
  if (!review) return <NextCard advice="…" action={null} />;
  const { state, title, advice } = review;
  // The queue is also where she waits, since it fills by itself.
  const toQueue = (
    <Link className={ui.button} to={`/jobs/${job.id}`}>
      Open the review
    </Link>
  );
  const error = task.error && <p className={ui.warning}>⚠ {task.error}</p>;
  return (
    <NextCard
      advice={state === "picking" ? advice : `${title}. ${advice}`}
      action={state === "waiting" ? toQueue : <WayOn review={review} />}
      below={state === "paused" ? error : <TaskProgress task={task} />}
    />
  );
}
