/** Checks the compared volumes for overlap, as each one's Counts page would. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import type { Schemas } from "../../lib/api/client";
import { COUNTS, isActive, POLL_MS, readAnew, volumesQuery } from "../../lib/api/queries";
import { counted } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { useMeasuring } from "../frames/scale/Measuring";
import { TaskProgress } from "../tasks/TaskProgress";
import type { Comparison } from "./queries";

type Props = { comparison: Comparison; isCurrent: boolean };

export function OverlapChecks({ comparison, isCurrent }: Props) {
  const ids = new Set(comparison.volumes.flatMap(({ id, is_measured }) => (is_measured ? [] : id)));
  const waitingIn = (volumes: Schemas["Volume"][] = []) => volumes.filter(({ id }) => ids.has(id));
  const { data } = useQuery({
    ...volumesQuery,
    refetchInterval: ({ state }) =>
      waitingIn(state.data).some(({ task }) => isActive(task)) && POLL_MS,
  });
  const waiting = waitingIn(data);

  // A comparison is costly, so it is made anew only once all checks have ended. A short one may
  // never be seen at work, but it leaves another task behind.
  const isBusy = waiting.some(({ task }) => isActive(task));
  const tasks = data?.map(({ task }) => `${task?.id} ${task?.state}`).join();
  const compared = useRef(tasks);
  const hasWaiting = waiting.length > 0;
  useEffect(() => {
    if (isBusy || compared.current === tasks) return;
    compared.current = tasks;
    if (hasWaiting) void readAnew([COUNTS]);
  }, [isBusy, tasks, hasWaiting]);

  if (!hasWaiting) return null;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Checks for overlap">
      <p>
        Densities wait for {counted(waiting.length, "volume")} to be checked for overlap, so that no
        animal counts twice.
      </p>
      {waiting.map((volume) => (
        <Check key={volume.id} {...{ volume, isCurrent }} />
      ))}
    </section>
  );
}

function Check({ volume, isCurrent }: { volume: Schemas["Volume"]; isCurrent: boolean }) {
  const { name, task } = volume;
  const { start, isPending, isOwn, isHeldUp, isDue } = useMeasuring(volume, true, isCurrent);
  // A check that had ended before this page was opened has left some images out.
  const earlier = useRef(task?.state === "succeeded" ? task.id : null);
  const hasEnded = isOwn && !isHeldUp && task?.id !== earlier.current;
  return (
    <div>
      <div className={ui.row}>
        <span className={cx(ui.spacer, ui.clipped)}>{name}</span>
        {hasEnded && <span className={ui.muted}>Checked</span>}
        {!hasEnded && isDue && (
          <button type="button" disabled={isPending} onClick={() => start()}>
            Check it
          </button>
        )}
        {!hasEnded && !isDue && !isHeldUp && <span>An annotator can start that.</span>}
      </div>
      {task && isHeldUp && <TaskProgress task={task} />}
    </div>
  );
}
