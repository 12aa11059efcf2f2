import { type CSSProperties, memo } from "react";
import { colourOf } from "../labels/labels";
import type { Region } from "../verdicts/regions";

const MARKS = { unreviewed: "", accepted: "✓", rejected: "✕", unsure: "?", disputed: "!" };

/** A patch with its region's circle. */
export function Patch({ region, picture }: { region: Region; picture?: HTMLImageElement | null }) {
  const { x, y, side } = region.patch;
  const share = (length: number) => `${(100 * length) / side}%`;
  const ring = {
    left: share(region.x - region.r - x + side / 2),
    top: share(region.y - region.r - y + side / 2),
    width: share(2 * region.r),
    height: share(2 * region.r),
  };
  return (
    <>
      {picture ? (
        <img src={picture.src} alt="" decoding="sync" draggable={false} />
      ) : (
        <span className="gone">Image missing</span>
      )}
      <span className="ring" style={ring} />
    </>
  );
}

type Props = {
  index: number;
  region: Region;
  picture?: HTMLImageElement | null;
  names: Map<number, string>;
  unusual: boolean;
  atCursor: boolean;
  inStroke: boolean;
};

export const Tile = memo(
  ({ index, region, picture, names, unusual, atCursor, inStroke }: Props) => {
    const { status, label_ids, predicted_label_id: predicted } = region;
    const guess = status === "unreviewed" && predicted ? `${names.get(predicted) ?? ""}?` : "";
    const caption = label_ids.map((id) => names.get(id)).join(", ") || guess;
    return (
      <div
        id={`tile-${index}`}
        role="option"
        tabIndex={-1}
        aria-selected={status === "accepted"}
        aria-label={`${status} ${caption} in ${region.filename}`}
        className={`tile ${status}${atCursor ? " cursor" : ""}${inStroke ? " stroke" : ""}`}
        style={{ "--label": colourOf(label_ids[0]) } as CSSProperties}
        data-index={index}
        data-region={region.id}
      >
        <Patch region={region} picture={picture} />
        {MARKS[status] && <span className="mark">{MARKS[status]}</span>}
        {unusual && <span className="unusual">unusual</span>}
        {caption && <span className="caption clipped">{caption}</span>}
      </div>
    );
  },
);
