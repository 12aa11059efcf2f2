/** What is known of the selected region, and what she can do to it. */

import { type Shortcut, ShortcutButtons } from "../../../../lib/ui/keys";
import { cx, ui } from "../../../../lib/ui/styles";
import { useCurrentLabel } from "../../../labels/labels";
import { useReviewTree } from "../../../labels/levels";
import { labelsOf } from "../../labelling";
import { sizeText } from "../../outlines";
import type { Region } from "../../regions";
import { shapeText } from "./AnnotationList";
import styles from "./SelectedRegion.module.css";

/** Returns the one shortcut that gives the current label to what is selected, if it has another. */
export function useRelabelling(
  labelIds: number[] | undefined,
  relabel: (labelId: number | null) => void,
): Shortcut[] {
  const tree = useReviewTree();
  const current = useCurrentLabel(({ id }) => id);
  if (!labelIds || tree.allAtLevel(labelIds).join() === `${current ?? ""}`) return [];
  const label = current === null ? "Remove its label" : `Label it “${tree.name(current)}”`;
  return [{ keys: ["y"], shown: "Y", label, edits: true, run: () => relabel(current) }];
}

export function SelectedRegion({ region, actions }: { region: Region; actions: Shortcut[] }) {
  const tree = useReviewTree();
  const { status, size } = region;
  const name = tree.caption(labelsOf(region)) || (status === "accepted" ? "No label" : "");
  return (
    <section className={cx(ui.shortcuts, styles.selected)} aria-label="Selected">
      <strong className={ui.clipped} title={name}>
        {name || "Not an annotation"}
      </strong>
      <div className={ui.muted}>
        {[status !== "accepted" && status, shapeText(region)].filter(Boolean).join(" ")}
        {region.track_length > 1 && <div>One of {region.track_length} sightings</div>}
        {size && <div title="Length, width and area">{sizeText(region)}</div>}
        {size?.is_cut_off && <div className={ui.warning}>The image’s edge cuts it off.</div>}
      </div>
      <ShortcutButtons shortcuts={actions} />
    </section>
  );
}
