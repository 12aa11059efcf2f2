import type { CSSProperties } from "react";
import { cx } from "../../../../lib/ui/styles";
import { useColours } from "../../../labels/colours";
import { boundsOf, cornersOf, type Geometry, ofCircle } from "../../geometry";
import { isInBulk } from "../../opinions";
import type { Region } from "../../regions";
import { ShapeLine } from "../../ShapeLine";
import styles from "./Ring.module.css";

type Props = {
  /** Without a geometry, it is its circle. */
  region: Pick<Region, "x" | "y" | "r" | "outline" | "status" | "label_ids"> & {
    geometry?: Geometry | null;
  } & Parameters<typeof isInBulk>[0];
  /** Screen pixels to one of the image's. */
  scale: number;
  selected?: boolean;
  caption?: string;
  /** For its colour, if that is not its first label's. */
  labelId?: number;
  /** Whether a circle shows the outline that a detector has given it. */
  outlined?: boolean;
  /** A drag that starts on the shape is no click, and pans the image. */
  onClick?: () => void;
};

const MIN_CAPTIONED_PX = 7;
const DOT_PX = 5;

/** A region's shape. Its status shows in the line's style as well as in its colour. */
export function Ring({ region, scale, selected, caption, labelId, outlined, onClick }: Props) {
  const colourOf = useColours();
  const { x, r, outline, status } = region;
  const geometry = region.geometry ?? ofCircle(region);
  const { shape, points } = geometry;
  const px = 1 / scale;
  const line = { geometry, dotRadius: DOT_PX * px };
  const rim = shape === "circle" ? (points[2] ?? 0) : DOT_PX * px;
  const top = boundsOf(cornersOf(geometry))[1] - rim;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Keys and the list select shapes too.
    <g
      className={cx(
        styles.region,
        styles[status],
        isInBulk(region) && styles.inBulk,
        selected && styles.selected,
        onClick && styles.clickable,
      )}
      data-shape={shape}
      style={{ "--label": colourOf(labelId ?? region.label_ids[0]) } as CSSProperties}
      // A double click on an annotation is a hasty click, and adds no second one.
      onDoubleClick={(event) => status === "accepted" && event.stopPropagation()}
      onClick={
        onClick &&
        ((event) => {
          event.stopPropagation();
          onClick();
        })
      }
    >
      {outlined && outline && shape === "circle" && (
        <polygon className={styles.detected} points={outline.join(" ")} />
      )}
      <ShapeLine {...line} className={styles.halo} />
      <ShapeLine {...line} className={styles.line} data-part="line" />
      {onClick && (shape === "line" || shape === "point") && (
        <ShapeLine {...line} className={styles.reach} />
      )}
      {caption && (selected || r * scale > MIN_CAPTIONED_PX) && (
        <text x={x} y={top - 6 * px} fontSize={13 * px} strokeWidth={3 * px}>
          {caption}
        </text>
      )}
    </g>
  );
}
