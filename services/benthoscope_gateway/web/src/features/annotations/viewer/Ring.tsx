import type { CSSProperties, PointerEvent } from "react";
import { can } from "../../../lib/api/session";
import { cx } from "../../../lib/ui/styles";
import { colourOf } from "../../labels/labels";
import type { Region } from "../regions";
import styles from "./Ring.module.css";
import viewportStyles from "./Viewport.module.css";

type Props = {
  region: Pick<Region, "x" | "y" | "r" | "outline" | "status" | "label_ids">;
  /** Screen pixels to one of the image's. */
  scale: number;
  selected?: boolean;
  caption?: string;
  /** For its colour, if that is not its first label's. */
  labelId?: number;
  outlined?: boolean;
  onGrab?: (event: PointerEvent<SVGElement>, part: "body" | "handle") => void;
};

const MIN_CAPTIONED_PX = 7;

/** A region's circle. Its status shows in the line's style as well as in its colour. */
export function Ring({ region, scale, selected, caption, labelId, outlined, onGrab }: Props) {
  const { x, y, r, outline, status } = region;
  const px = 1 / scale;
  return (
    <g
      className={cx(styles.region, styles[status], selected && styles.selected)}
      style={{ "--label": colourOf(labelId ?? region.label_ids[0]) } as CSSProperties}
    >
      {outlined && outline && <polygon points={outline.join(" ")} />}
      <circle className={styles.halo} cx={x} cy={y} r={r} />
      <circle
        className={onGrab ? cx(styles.line, viewportStyles.grabs, styles.grabs) : styles.line}
        data-part="line"
        cx={x}
        cy={y}
        r={r}
        onPointerDown={(event) => onGrab?.(event, "body")}
      />
      {caption && (selected || r * scale > MIN_CAPTIONED_PX) && (
        <text x={x} y={y - r - 6 * px} fontSize={13 * px} strokeWidth={3 * px}>
          {caption}
        </text>
      )}
      {selected && onGrab && can("annotator") && (
        <circle
          className={cx(styles.handle, viewportStyles.grabs, styles.grabs)}
          cx={x + r}
          cy={y}
          r={6 * px}
          onPointerDown={(event) => onGrab(event, "handle")}
        />
      )}
    </g>
  );
}
