import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { isActive, queryClient, volumeQuery, volumesQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { TaskProgress } from "../../tasks/TaskProgress";
import { Guesses } from "./Guesses";

type Props = { volume: Schemas["Volume"]; unmeasured: number; isCurrent: boolean };

/** Starts the search for overlap, laser dots and surround when it is due. */
export function useMeasuring(
  volume: Schemas["Volume"],
  hasUnmeasured: boolean,
  isCurrent: boolean,
) {
  const { id, task } = volume;
  const { mutate: start, isPending } = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/measure", { params: { path: { volume_id: id } } }),
      ),
    onSettled: () =>
      Promise.all(
        [volumeQuery(id), volumesQuery].map(({ queryKey }) =>
          queryClient.invalidateQueries({ queryKey, exact: true }),
        ),
      ),
  });
  const isOwn = task?.phase === "measure";
  // What she has cancelled, or what has failed, waits for her Retry.
  const isHeldUp = isActive(task) || (isOwn && task.state !== "succeeded");
  const isDue = hasUnmeasured && !isHeldUp && can("annotator");
  // A new task would take away the Retry of one that has stopped.
  const startsItself = isDue && (!task || task.state === "succeeded");
  // Frames that cannot be measured must not start it over and over.
  const tried = useRef(false);
  useEffect(() => {
    if (!isCurrent) return;
    if (startsItself && !tried.current) start();
    tried.current = hasUnmeasured && (tried.current || startsItself);
  }, [isCurrent, startsItself, hasUnmeasured, start]);
  return { start, isPending, isOwn, isHeldUp, isDue };
}

/** Starts that search for one volume, and follows it. */
export function Measuring({ volume, unmeasured, isCurrent }: Props) {
  const { task } = volume;
  const { start, isPending, isOwn, isHeldUp, isDue } = useMeasuring(
    volume,
    unmeasured > 0,
    isCurrent,
  );
  if (task && isHeldUp && (isOwn || unmeasured > 0)) {
    return (
      <div className={ui.card}>
        <TaskProgress task={task} />
      </div>
    );
  }
  return (
    <>
      {unmeasured > 0 && (
        <div className={cx(ui.card, ui.row)}>
          <p className={ui.spacer}>
            Totals and densities wait for {counted(unmeasured, "frame")} to be checked for overlap,
            laser dots and surround.
            {!isDue && " An annotator can start that."}
          </p>
          {isDue && (
            <button type="button" disabled={isPending} onClick={() => start()}>
              Check them
            </button>
          )}
        </div>
      )}
      {isOwn &&
        task?.notes.map((note) => (
          <p key={note} className={ui.muted}>
            {note}.
          </p>
        ))}
      <Guesses volume={volume} />
    </>
  );
}
