import { type CSSProperties, memo } from "react";
import type { Schemas } from "../../../lib/api/client";
import { cx, ui } from "../../../lib/ui/styles";
import { isInBulk } from "../../annotations/opinions";
import { PatchShape } from "../../annotations/PatchShape";
import type { Region } from "../../annotations/regions";
import { inkOn, useColours } from "../../labels/colours";
import type { Tree } from "../../labels/tree";
import type { Suggestion } from "../suggestions";
import { AnnotationRings } from "./AnnotationRings";
import { Choices } from "./Choices";
import gridStyles from "./Grid.module.css";

const MARKS = {
  unreviewed: "",
  accepted: "✓",
  rejected: "✕",
  unsure: "?",
  disputed: "!",
  merged: "=",
};

/** A patch with its region's shape, and the other annotations in it. */
export function Patch({
  region,
  picture,
}: {
  region: Schemas["Region"];
  picture?: HTMLImageElement | null;
}) {
  return (
    <>
      {picture ? (
        <img src={picture.src} alt="" decoding="sync" draggable={false} />
      ) : (
        <span className={gridStyles.gone}>Image missing</span>
      )}
      <AnnotationRings patch={region.patch} annotations={region.annotations} />
      <PatchShape patch={region.patch} geometry={region.geometry} className={gridStyles.ring} />
    </>
  );
}

type Props = {
  index: number;
  region: Region;
  picture?: HTMLImageElement | null;
  suggestion?: Suggestion;
  tree: Tree;
  flag?: string;
  volumeName?: string;
  changed: boolean;
  isSelected: boolean;
  isDimmed?: boolean;
  isStarred: boolean;
  atCursor: boolean;
  inStroke: boolean;
};

export const Tile = memo((props: Props) => {
  const { index, region, picture, suggestion, tree, flag, changed, atCursor, inStroke } = props;
  const { isSelected, isDimmed, isStarred, volumeName } = props;
  const { status, label_ids, predicted_label_id, track_length, tag_ids, note } = region;
  const predicted = status === "unreviewed" && !suggestion && tree.atLevel(predicted_label_id);
  const caption = tree.caption(label_ids) || (predicted ? `${tree.name(predicted)}?` : "");
  const given = tree.allAtLevel(label_ids);
  const colour = useColours()(given[0]);
  const tags = tag_ids
    .map((id) => tree.name(id))
    .filter(Boolean)
    .join(", ");
  return (
    <div className={gridStyles.cell} data-index={index}>
      <div
        id={`tile-${index}`}
        role="option"
        tabIndex={-1}
        aria-selected={status === "accepted"}
        aria-label={`${status} ${caption} in ${region.filename}`}
        className={cx(
          gridStyles.tile,
          gridStyles[status],
          changed && gridStyles.changed,
          isSelected && gridStyles.selected,
          isDimmed && gridStyles.dimmed,
          atCursor && gridStyles.cursor,
          inStroke && gridStyles.stroke,
        )}
        style={{ "--label": colour, "--ink": inkOn(colour) } as CSSProperties}
        title={[caption, tags, note, volumeName].filter(Boolean).join("\n") || undefined}
        data-region={region.id}
      >
        <Patch region={region} picture={picture} />
        {MARKS[status] && <span className={gridStyles.mark}>{MARKS[status]}</span>}
        <div className={gridStyles.flags}>
          {volumeName && (
            <p className={cx(gridStyles.volume, ui.clipped)}>
              <bdi>{volumeName}</bdi>
            </p>
          )}
          {isStarred && (
            <p className={gridStyles.star} role="img" aria-label="An example">
              ★
            </p>
          )}
          {suggestion?.is_unknown && (
            <p
              className={gridStyles.unknown}
              title="It looks like none of the classifier’s examples"
            >
              unknown
            </p>
          )}
          {region.on_annotation && status === "unreviewed" && <p>annotated already</p>}
          {isInBulk(region) && (
            <p title="A detector found it, and nobody has looked at it">by the model</p>
          )}
          {status === "disputed" && <p className={ui.warning}>disputed</p>}
          {flag && <p className={ui.warning}>{flag}</p>}
          {track_length > 1 && <p>{track_length} sightings</p>}
        </div>
        {(tags || note) && (
          <div className={gridStyles.description}>
            {tags && <p className={cx(gridStyles.tags, ui.clipped)}>{tags}</p>}
            {note && <p className={ui.clipped}>✎ {note}</p>}
          </div>
        )}
        {caption && <span className={cx(gridStyles.caption, ui.clipped)}>{caption}</span>}
      </div>
      {suggestion && <Choices {...{ suggestion, given, tree }} />}
    </div>
  );
});
