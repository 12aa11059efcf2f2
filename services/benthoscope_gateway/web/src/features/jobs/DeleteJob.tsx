import { useNavigate } from "react-router";
import { api, body, type Job } from "../../lib/api/client";
import { jobsQuery, queryClient } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { DeleteButton } from "../../lib/ui/dialogs/DeleteButton";
import { counted } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { forgetSteps } from "../../lib/undo";

export function DeleteJob({ job }: { job: Job }) {
  const navigate = useNavigate();
  const params = { path: { job_id: job.id } };
  async function preview() {
    // Answers that are still on their way count too, and would be refused afterwards.
    await saved();
    return body(api.GET("/api/v1/jobs/{job_id}/deletion", { params }));
  }
  async function remove() {
    await body(api.DELETE("/api/v1/jobs/{job_id}", { params }));
    forgetSteps(job.volume_id);
    queryClient.setQueryData(jobsQuery(job.volume_id).queryKey, (jobs) =>
      jobs?.filter(({ id }) => id !== job.id),
    );
    await navigate(`/volumes/${job.volume_id}`, { replace: true });
    void queryClient.invalidateQueries();
  }
  return (
    <DeleteButton
      text="Delete job"
      title={`Delete job ${job.id}?`}
      action="Delete the job"
      {...{ preview, remove }}
    >
      {({ unanswered_regions, triages, reviewed_images, is_working }) => (
        <>
          <p>
            <strong>Lost for good, for every member:</strong> {counted(unanswered_regions, "find")}{" "}
            that nobody has answered
            {triages > 0 && `, its ${counted(triages, "triage")}`}, and the report’s account of this
            job.{is_working && " The work that it is doing stops."}
          </p>
          {reviewed_images > 0 && (
            <p className={ui.warning}>
              ⚠ Its review of {counted(reviewed_images, "image")} will no longer count. Densities
              that rest on it are gone until another review is finished.
            </p>
          )}
          <p>
            <strong>What stays:</strong> all annotations and other answers, and the detectors that
            it has trained.
          </p>
        </>
      )}
    </DeleteButton>
  );
}
