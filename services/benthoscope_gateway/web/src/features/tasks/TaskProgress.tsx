import { useMutation } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { isActive, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { duration, number } from "../../lib/ui/format";

const TITLES: Record<Schemas["Phase"], string> = {
  ingest: "Reading images",
  relink: "Looking for the images",
  pull: "Downloading images",
  push: "Sending annotations",
  measure: "Looking for overlap and laser dots",
  fit: "Learning what the seabed looks like",
  propose: "Proposing regions",
  train: "Training the detector",
  search: "Searching images",
  locate: "Locating animals by saliency",
  link: "Linking video frames into tracks",
  describe: "Describing what the examples look like",
  learn: "Training the classifier",
  name: "Suggesting labels",
};

const ADMINS_PHASES: Schemas["Phase"][] = ["ingest", "relink", "pull", "push"];

/** A task that has not succeeded yet, with the way to stop it or go on. */
export function TaskProgress({ task }: { task: Schemas["Task"] }) {
  const { state, phase, done, total, seconds_left, error } = task;
  const active = isActive(task);
  const change = useMutation({
    mutationFn: () =>
      body(
        api.POST(`/api/v1/tasks/{task_id}/${active ? "cancel" : "retry"}`, {
          params: { path: { task_id: task.id } },
        }),
      ),
    onSettled: () => queryClient.invalidateQueries(),
  });
  if (state === "succeeded") return null;
  const ending = {
    queued: ": waiting for its turn",
    running: "",
    failed: ": failed",
    cancelled: ": cancelled",
  };
  return (
    <div className="task">
      <div className="row">
        <strong className="spacer">
          {TITLES[phase]}
          {ending[state]}
        </strong>
        <span className="muted">
          {total > 0 ? `${number(done)} of ${number(total)}` : state === "running" && "Preparing"}
          {seconds_left !== null && ` · about ${duration(seconds_left)} left`}
        </span>
        {can(ADMINS_PHASES.includes(phase) ? "admin" : "annotator") && (
          <button
            type="button"
            className={active ? undefined : "primary"}
            disabled={change.isPending}
            onClick={() => change.mutate()}
          >
            {active ? "Cancel" : "Retry"}
          </button>
        )}
      </div>
      <progress
        aria-label={TITLES[phase]}
        max={total || 1}
        value={active && !total ? undefined : done}
      />
      {error && (
        <p className="warning" role="alert">
          ⚠ {error}
        </p>
      )}
    </div>
  );
}
