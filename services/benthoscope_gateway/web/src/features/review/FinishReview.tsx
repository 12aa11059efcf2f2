/** The deliberate act by which the images that a detector has searched become reviewed. */

import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, type Job, type Schemas } from "../../lib/api/client";
import { isActive, jobsQuery, progressQuery, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { saved } from "../../lib/outbox";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";

/** Finishing a continuous review stops the next detector, so she need not wait for that. */
const holdsUp = ({ task, settings }: Job) =>
  isActive(task) && !(settings.continuous && task.phases.includes("train"));

export const mayFinish = (job: Job) =>
  can("annotator") && !holdsUp(job) && job.reviewed_images < job.searched_images;

export function FinishReview({ job }: { job: Job }) {
  const { continuous } = job.settings;
  const { data: progress } = useQuery(progressQuery(job, continuous ? undefined : 4));
  async function finish() {
    await saved();
    await body(api.POST("/api/v1/jobs/{job_id}/finish", { params: { path: { job_id: job.id } } }));
    recordFinal(
      job.volume_id,
      "“Finish the review”",
      "Choose “Not reviewed” under Images › Table.",
    );
    await queryClient.invalidateQueries();
  }
  return (
    <DialogButton
      text="Finish the review"
      title={continuous ? "Finish the review?" : "Finish the review of this search?"}
      action="Count them as reviewed"
      send={finish}
    >
      <p>
        The detector has searched {counted(job.searched_images, "image")}. Each will count as
        reviewed, for the labels that the detector was taught. One in which nothing is accepted then
        counts as empty, in densities and in what you publish.
      </p>
      {!!progress?.remaining && (
        <p>
          {!continuous && `You have not answered ${counted(progress.remaining, "find")}. `}Animals
          that you have not accepted count as missed, which an audit corrects. You can go on
          reviewing later.
        </p>
      )}
      {isActive(job.task) && (
        <p>The next detector is no longer needed, so its work is cancelled.</p>
      )}
      {(progress?.advice === "keep_going" || progress?.advice === "wait") && (
        <p className={ui.warning}>
          ⚠{" "}
          {continuous ? "Your aim is not reached yet" : "The finds probably hold many more animals"}
          . If you finish now, densities will be too low.
        </p>
      )}
    </DialogButton>
  );
}

/** Offers to finish the latest search's review, if that is all that densities still wait for. */
export function UnfinishedReview({ volume }: { volume: Schemas["Volume"] }) {
  const { data: jobs } = useQuery(jobsQuery(volume.id));
  const job = jobs?.findLast(({ searched_images }) => searched_images > 0);
  if (!job || !mayFinish(job)) return null;
  return (
    <section className={cx(ui.card, ui.row)} aria-label="Unfinished review">
      <p className={ui.spacer}>
        The review of the latest search is not finished, in{" "}
        {number(job.searched_images - job.reviewed_images)} of{" "}
        {counted(job.searched_images, "image")}. A search gives densities only once it is.
      </p>
      <Link className={ui.button} to={`/jobs/${job.id}/candidates`}>
        {job.settings.continuous ? "Go on with the review" : "Review the finds"}
      </Link>
      <FinishReview job={job} />
    </section>
  );
}
