import { useQuery } from "@tanstack/react-query";
import { api, body } from "../../../lib/api/client";
import { readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { defineWrite, latestWins, outbox } from "../../../lib/outbox";
import { percent } from "../../../lib/ui/format";
import { keepFocus } from "../../../lib/ui/keys";
import { cx, ui } from "../../../lib/ui/styles";
import { LabelFinder } from "../../labels/LabelFinder";
import { useReviewTree } from "../../labels/levels";
import styles from "./ImageLabels.module.css";

const IMAGE_LABELS = "image labels";
const ONE_LABEL = "/api/v1/images/{image_id}/labels/{label_id}";

const IMAGE_LABEL = defineWrite<{ image_id: number; label_id: number; isGiven: boolean }, unknown>({
  name: "image labels",
  noun: "image label",
  send({ isGiven, ...path }, signal) {
    const options = { params: { path }, signal };
    return body(isGiven ? api.PUT(ONE_LABEL, options) : api.DELETE(ONE_LABEL, options));
  },
  remainder: latestWins(({ image_id, label_id }) => `${image_id} ${label_id}`),
  onStored: () => void readAnew([IMAGE_LABELS]),
});

/** The labels of an image as a whole, and those that a classifier suggests. */
export function ImageLabels({ imageId: image_id }: { imageId: number }) {
  const tree = useReviewTree();
  const { data } = useQuery({
    queryKey: [IMAGE_LABELS, image_id],
    queryFn: () =>
      body(api.GET("/api/v1/images/{image_id}/labels", { params: { path: { image_id } } })),
  });
  const change = (label_id: number, isGiven: boolean) =>
    outbox().post(IMAGE_LABEL, { image_id, label_id, isGiven });
  const { label_ids = [], own_label_ids = [], choices = [] } = data ?? {};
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
