import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { isActive } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { ui } from "../../../lib/ui/styles";
import { TaskProgress } from "../../tasks/TaskProgress";
import { followClassification } from "../queries";

type Props = {
  volumeId: number;
  labelId: number;
  task: Schemas["Task"] | null;
  /** How many annotations are known to be unprepared. */
  lacking: number;
};

/** Has the annotations of a split described, which the sorting needs, and shows how that goes. */
export function Preparation({ volumeId, labelId, task, lacking }: Props) {
  const { mutate, data, isPending } = useMutation({
    mutationFn: () =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/split/prepare", {
          params: { path: { volume_id: volumeId } },
          body: { label_id: labelId },
        }),
      ),
    onSettled: () => followClassification(volumeId),
  });
  const isDue = lacking > 0 && !isActive(task) && can("annotator");
  // Only once unasked, as an image that cannot be read would keep it going for ever.
  const started = useRef(false);
  useEffect(() => {
    if (!isDue || started.current) return;
    started.current = true;
    mutate();
  }, [isDue, mutate]);

  if (task && (isActive(task) || (task.id === data?.id && task.state !== "succeeded"))) {
    return <TaskProgress task={task} />;
  }
  if (!lacking || isPending) return null;
  return (
    <section className={ui.stack}>
      <p className={ui.warning}>{counted(lacking, "annotation")} cannot be sorted yet.</p>
      {isDue && (
        <button type="button" onClick={() => mutate()}>
          Prepare them
        </button>
      )}
    </section>
  );
}
