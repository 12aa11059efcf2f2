import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body, type Job } from "../../../lib/api/client";
import { queryClient } from "../../../lib/api/queries";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { CancelOrRetry } from "../../tasks/TaskProgress";
import { FinishReview, mayFinish } from "../FinishReview";
import type { Review } from "./useReview";
import styles from "./WayOn.module.css";

/** The button that leads on from where the review stands. */
export function WayOn({ review: { job, state } }: { review: Review }) {
  const link = (to: string, text: string) => (
    <Link className={cx(ui.button, ui.primary)} to={to}>
      {text}
    </Link>
  );
  switch (state) {
    case "picking":
      return link(`/jobs/${job.id}`, "Pick the animals");
    case "waiting":
      return null;
    case "paused":
      return <CancelOrRetry task={job.task} />;
    case "stuck":
      return link(`/jobs/${job.id}/images`, "Open the images");
    case "unsearched":
      return <SearchRest job={job} primary />;
    case "enough":
      return mayFinish(job) ? (
        <div className={styles.finish}>
          <FinishReview job={job} />
        </div>
      ) : (
        <span className={ui.muted}>Finish when the machine is done.</span>
      );
    case "finished":
      return link(`/volumes/${job.volume_id}/numbers`, "Go on to the audit");
  }
}

/** Searches the images that were added later, or that could not be read. */
export function SearchRest({ job, primary }: { job: Job; primary?: boolean }) {
  const params = { path: { job_id: job.id } };
  const search = useMutation({
    mutationFn: () => body(api.POST("/api/v1/jobs/{job_id}/search", { params })),
    onSuccess: () => queryClient.invalidateQueries(),
  });
  return (
    <button
      type="button"
      className={primary ? ui.primary : undefined}
      disabled={search.isPending}
      onClick={() => search.mutate()}
    >
      Search {counted(job.unsearched_images, "more image")}
    </button>
  );
}
