import { useMutation, useQuery } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { isActive, readAnew, volumeQuery } from "../../../lib/api/queries";
import { counted } from "../../../lib/ui/format";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { TaskProgress } from "../../tasks/TaskProgress";
import { Contents } from "./Contents";
import { type Choice, previewQuery } from "./queries";

/** Asks what freezing would give. Without a choice it waits. */
export function usePreview(volumeId: number, choice: Choice | undefined) {
  const task = useQuery(volumeQuery(volumeId)).data?.task;
  const { data, error } = useQuery(previewQuery(volumeId, choice, `${task?.id} ${task?.state}`));
  return { volumeId, task, data, error };
}

/** Says what freezing would give, and what it would cost later training. */
export function Preview({ volumeId, task, data, error }: ReturnType<typeof usePreview>) {
  const measure = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/measure", {
          params: { path: { volume_id: volumeId } },
        }),
      ),
    onSettled: () => readAnew(["volumes", volumeId]),
  });
  if (task && isActive(task)) return <TaskProgress task={task} cancelText="Stop this work" />;
  if (error) return <Notes notes={[]} error={error} />;
  if (!data) return <p className={ui.muted}>Gathering the images…</p>;
  return (
    <div className={cx(ui.card, ui.stack)} role="status">
      <Contents {...data} />
      {data.is_measured ? (
        <p className={data.annotations_left ? undefined : ui.warning}>
          With the frames that overlap them, {counted(data.kept_out, "image")} will be kept out of
          training. That leaves {counted(data.annotations_left, "annotation")} in this volume to
          learn from.
        </p>
      ) : (
        <div className={ui.row}>
          <p className={ui.spacer}>First, the volume’s frames must be checked for overlap.</p>
          <button type="button" disabled={measure.isPending} onClick={() => measure.mutate()}>
            Check them
          </button>
        </div>
      )}
      {[...(task?.phase === "measure" && !data.is_measured ? task.notes : []), ...data.notes].map(
        (note) => (
          <p key={note} className={ui.muted}>
            {note}.
          </p>
        ),
      )}
    </div>
  );
}
