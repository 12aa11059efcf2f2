import { useQuery } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { defineWrite, latestWins, outbox, useWaiting } from "../../../lib/outbox";
import { percent } from "../../../lib/ui/format";
import { keepFocus } from "../../../lib/ui/keys";
import { cx, ui } from "../../../lib/ui/styles";
import { defineUndo } from "../../../lib/undo";
import type { Editor } from "../../annotations/editor";
import { LabelFinder } from "../../labels/LabelFinder";
import { useReviewTree } from "../../labels/levels";
import { knownTree } from "../../labels/queries";
import styles from "./ImageLabels.module.css";

const IMAGE_LABELS = "image labels";
const ONE_LABEL = "/api/v1/images/{image_id}/labels/{label_id}";

/** With `only_own`, even an admin leaves the same label of a colleague. */
type LabelWrite = { image_id: number; label_id: number; isGiven: boolean; only_own?: boolean };

const IMAGE_LABEL = defineWrite<LabelWrite, unknown>({
  name: "image labels",
  noun: "image label",
  send({ isGiven, only_own, ...path }, signal) {
    if (isGiven) return body(api.PUT(ONE_LABEL, { params: { path }, signal }));
    return body(api.DELETE(ONE_LABEL, { params: { path, query: { only_own } }, signal }));
  },
  remainder: latestWins(({ image_id, label_id }) => `${image_id} ${label_id}`),
  onStored: () => void readAnew([IMAGE_LABELS]),
});

const IMAGE_LABEL_STEPS = defineUndo<LabelWrite>({
  name: "image labels",
  revert: (write) => void outbox().post(IMAGE_LABEL, write),
});

type Props = { editor: Editor; image: { id: number; filename: string } };

/** The labels of an image as a whole, and those that a classifier suggests. */
export function ImageLabels({ editor, image: { id: image_id, filename } }: Props) {
  const tree = useReviewTree();
  const { data } = useQuery({
    queryKey: [IMAGE_LABELS, image_id],
    queryFn: () =>
      body(api.GET("/api/v1/images/{image_id}/labels", { params: { path: { image_id } } })),
  });
  const unsent = useWaiting(IMAGE_LABEL).filter((write) => write.image_id === image_id);
  const { label_ids = [], own_label_ids = [], choices = [] } = data ?? {};
  function change(label_id: number, isGiven: boolean) {
    const latest = unsent.findLast((write) => write.label_id === label_id);
    if (isGiven && (latest?.isGiven ?? own_label_ids.includes(label_id))) return;
    outbox().post(IMAGE_LABEL, { image_id, label_id, isGiven });
    const label = `the image’s label “${knownTree().name(label_id)}”`;
    const what = isGiven ? label : `your removal of ${label}`;
    const undoing = { image_id, label_id, isGiven: !isGiven, only_own: true };
    editor.record(IMAGE_LABEL_STEPS, undoing, { what, image: { id: image_id, filename } });
  }
  const gives = can("annotator");
  if (!gives && !label_ids.length && !choices.length) return null;

  const button = (label_id: number, isGiven: boolean) => (
    <button
      type="button"
      aria-label={`${isGiven ? "Add" : "Remove"} ${tree.name(label_id)}`}
      onClick={() => change(label_id, isGiven)}
      {...keepFocus}
    >
      {isGiven ? "+" : "✕"}
    </button>
  );
  return (
    <section className={styles.imageLabels} aria-label="Labels of the whole image">
      <h2>The whole image</h2>
      {label_ids.map((id) => (
        <p className={ui.row} key={id}>
          <strong className={cx(ui.clipped, ui.spacer)}>{tree.name(id)}</strong>
          {(can("admin") || (gives && own_label_ids.includes(id))) && button(id, false)}
        </p>
      ))}
      {choices
        .filter(({ label_id }) => !label_ids.includes(label_id))
        .map(({ label_id, confidence }) => (
          <p className={cx(ui.row, ui.muted)} key={label_id}>
            <span className={cx(ui.clipped, ui.spacer)}>{tree.name(label_id)}?</span>
            {percent(confidence)}
            {gives && button(label_id, true)}
          </p>
        ))}
      {gives && (
        <LabelFinder
          hotkey="T"
          prompt="Label the whole image"
          tree={tree}
          onPick={(label_id) => change(label_id, true)}
        />
      )}
    </section>
  );
}
