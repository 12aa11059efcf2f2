import type { CSSProperties } from "react";
import type { Circle, Schemas } from "../../../lib/api/client";
import { clamp } from "../../../lib/ui/numbers";
import { cx } from "../../../lib/ui/styles";
import { useColours } from "../../labels/colours";
import styles from "./AnnotationRings.module.css";

type Square = Schemas["Square"];

// In percent of the patch's side. It keeps the tick inside the tile's frame.
const TICK_MARGIN = 9;
const ABOVE_CAPTION = "100% - 27px";

/** Returns where a circle lies in a patch, in percent of the patch's side. */
function within({ x, y, side }: Square, circle: Circle) {
  const share = (length: number) => (100 * length) / side;
  return { x: 50 + share(circle.x - x), y: 50 + share(circle.y - y), r: share(circle.r) };
}

function ringStyle(patch: Square, circle: Circle): CSSProperties {
  const { x, y, r } = within(patch, circle);
  return { left: `${x - r}%`, top: `${y - r}%`, width: `${2 * r}%`, height: `${2 * r}%` };
}

type Props = { patch: Square; annotations: Schemas["PatchAnnotation"][] };

/** The annotations in a patch. An arrow points to one whose centre lies beyond the edge. */
export function AnnotationRings({ patch, annotations }: Props) {
  const colourOf = useColours();
  const inside = (at: number) => `${clamp(at, TICK_MARGIN, 100 - TICK_MARGIN)}%`;
  return annotations.map((annotation) => {
    const { x, y } = within(patch, annotation);
    const isBeyond = Math.max(Math.abs(x - 50), Math.abs(y - 50)) > 50;
    const rotate = isBeyond ? `${Math.atan2(y - 50, x - 50)}rad` : undefined;
    return (
      <span
        key={annotation.region_id}
        className={styles.annotated}
        data-annotation={annotation.region_id}
        style={{ "--label": colourOf(annotation.label_ids[0]) } as CSSProperties}
      >
        <span className={styles.outline} style={ringStyle(patch, annotation)} />
        <span
          className={isBeyond ? cx(styles.tick, styles.beyond) : styles.tick}
          style={{
            left: inside(x),
            top: isBeyond ? `min(${inside(y)}, ${ABOVE_CAPTION})` : inside(y),
            rotate,
          }}
          title={isBeyond ? "Another annotation lies this way, beyond the edge" : undefined}
        >
          {isBeyond ? "→" : "✓"}
        </span>
      </span>
    );
  });
}
