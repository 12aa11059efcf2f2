import type { CSSProperties } from "react";
import { cx, ui } from "../../../lib/ui/styles";
import { inkOn, useColours } from "../../labels/colours";
import type { Tree } from "../../labels/tree";
import { Choices } from "../../review/grid/Choices";
import gridStyles from "../../review/grid/Grid.module.css";
import type { TileState } from "../../review/grid/TileGrid";
import type { Suggested } from "../../review/suggestions";
import type { SamplePoint } from "../answerWrites";
import { Crosshair } from "../Crosshair";
import { isOpen, shownLabel } from "../labelling";
import styles from "./PointTile.module.css";
import type { Patch } from "./pages";

// As shares of the patch's side.
const [GAP, REACH] = [0.05, 0.15];

/** A patch with a crosshair on its point, which is off centre at the edge of an image. */
export function PointPatch({ point, patch }: { point: SamplePoint; patch?: Patch }) {
  if (!patch?.picture) return <span className={gridStyles.gone}>Image missing</span>;
  const { x, y, side } = patch.square;
  return (
    <>
      <img src={patch.picture.src} alt="" decoding="sync" draggable={false} />
      <svg
        className={styles.overlay}
        viewBox={`${x - side / 2} ${y - side / 2} ${side} ${side}`}
        aria-hidden="true"
      >
        <Crosshair x={point.x} y={point.y} gap={GAP * side} reach={REACH * side} />
      </svg>
    </>
  );
}

type Props = TileState & { point: SamplePoint; patch?: Patch; suggestion?: Suggested; tree: Tree };

export function PointTile({ index, point, patch, suggestion, tree, atCursor, inStroke }: Props) {
  const labelId = shownLabel(point, tree);
  const suggestedId = isOpen(point) ? suggestion?.suggested.label_id : undefined;
  const colour = useColours()(labelId ?? suggestedId);
  const caption = suggestedId ? `${tree.name(suggestedId)}?` : tree.name(labelId);
  return (
    <div className={gridStyles.cell} data-index={index}>
      <div
        id={`tile-${index}`}
        role="option"
        tabIndex={-1}
        aria-selected={!isOpen(point)}
        aria-label={`${caption || "No label"}, point ${point.number ?? ""} in ${point.filename}`}
        className={cx(
          gridStyles.tile,
          !isOpen(point) && gridStyles.accepted,
          point.is_disputed && gridStyles.disputed,
          atCursor && gridStyles.cursor,
          inStroke && gridStyles.stroke,
        )}
        style={{ "--label": colour, "--ink": inkOn(colour) } as CSSProperties}
        title={caption || undefined}
        data-point={point.id}
      >
        <PointPatch point={point} patch={patch} />
        {!isOpen(point) && <span className={gridStyles.mark}>{point.is_disputed ? "!" : "✓"}</span>}
        <div className={gridStyles.flags}>
          {point.is_disputed && <p className={ui.warning}>disputed</p>}
          {point.is_extra && <p>extra point</p>}
        </div>
        {caption && (
          <span className={cx(gridStyles.caption, ui.clipped, !!suggestedId && styles.guess)}>
            {caption}
          </span>
        )}
      </div>
      {suggestion && <Choices {...{ suggestion, tree }} given={labelId ? [labelId] : []} />}
    </div>
  );
}
