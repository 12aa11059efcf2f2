import { useIsFetching, useMutation } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { isTransient } from "../../lib/api/errors";
import { isActive, queryClient } from "../../lib/api/queries";
import { can, type Role } from "../../lib/api/session";
import { duration, number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import styles from "./TaskProgress.module.css";

const PHASE_TITLES: Record<string, string | undefined> = {
  ingest: "Reading images",
  relink: "Looking for the images",
  pull: "Downloading images",
  push: "Sending annotations",
  measure: "Looking for overlap and laser dots",
  fit: "Learning what the seabed looks like",
  propose: "Finding what stands out",
  train: "Training the detector",
  search: "Searching images",
  plan: "Choosing what to do next",
  locate: "Locating animals by saliency",
  link: "Linking video frames into tracks",
  describe: "Computing embeddings",
  learn: "Training the classifier",
  name: "Suggesting labels",
} satisfies Record<Schemas["Phase"], string>;

// Who is offered Cancel and Retry, if not an annotator. The server checks the role too.
const ROLES_BY_KIND: Record<string, Role | undefined> = {
  ingest: "admin",
  relink: "admin",
  pull: "admin",
  push: "admin",
  import: "admin",
  read_predictions: "admin",
  join_log: "admin",
  archive: "admin",
  restore: "admin",
  finish_triage: "admin",
  export: "viewer",
  report: "viewer",
};

type Props = {
  task: Schemas["Task"];
  onRetry?: (task: Schemas["Task"]) => void;
  /** For the button, where a dialog has a Cancel of its own. */
  cancelText?: string;
};

export const phaseTitle = ({ phase, title }: Schemas["Task"]) => PHASE_TITLES[phase] ?? title;

/** Cancels a task that is active, and retries one that has stopped. */
export function CancelOrRetry({ task, onRetry, cancelText = "Cancel" }: Props) {
  const active = isActive(task);
  const change = useMutation({
    mutationFn: () =>
      body(
        api.POST(`/api/v1/tasks/{task_id}/${active ? "cancel" : "retry"}`, {
          params: { path: { task_id: task.id } },
        }),
      ),
    onSuccess: (changed) => isActive(changed) && onRetry?.(changed),
    onSettled: () => queryClient.invalidateQueries(),
  });
  if (!can(ROLES_BY_KIND[task.kind] ?? "annotator")) return null;
  return (
    <button
      type="button"
      className={active ? undefined : ui.primary}
      disabled={change.isPending}
      // The second click of a double click that started the work must not cancel it.
      onClick={({ detail }) => detail < 2 && change.mutate()}
    >
      {active ? cancelText : "Retry"}
    </button>
  );
}

/** Shows the progress of a task that has not succeeded yet, with a button to cancel or retry it. */
export function TaskProgress({ task, onRetry, cancelText }: Props) {
  const { state, done, total, seconds_left, error } = task;
  const title = phaseTitle(task);
  const active = isActive(task);
  const isCutOff =
    useIsFetching({ predicate: (query) => isTransient(query.state.fetchFailureReason) }) > 0;
  if (state === "succeeded") return null;
  const ending = {
    queued: ": waiting for its turn",
    running: "",
    failed: ": failed",
    cancelled: ": cancelled",
  };
  return (
    <div className={styles.task} data-part="task">
      <div className={ui.row}>
        <strong className={ui.spacer}>
          {title}
          {ending[state]}
        </strong>
        <span className={ui.muted}>
          {total > 0 ? `${number(done)} of ${number(total)}` : state === "running" && "Preparing"}
          {seconds_left !== null && !isCutOff && ` · about ${duration(seconds_left)} left`}
        </span>
        <CancelOrRetry {...{ task, onRetry, cancelText }} />
      </div>
      <progress aria-label={title} max={total || 1} value={active && !total ? undefined : done} />
      {active && isCutOff && (
        <p className={ui.warning} role="status">
          ⚠ The server does not answer. This work goes on when the server is back.
        </p>
      )}
      {error && (
        <p className={ui.warning} role="alert">
          ⚠ {error}
        </p>
      )}
    </div>
  );
}
