import type { Schemas } from "../../lib/api/client";
import { cx } from "../../lib/ui/styles";
import type { Geometry } from "./geometry";
import styles from "./PatchShape.module.css";
import { ShapeLine } from "./ShapeLine";

const DOT_SHARE = 0.03;

type Props = { patch: Schemas["Square"]; geometry: Geometry; className?: string };

/** Draws a shape over the patch that fills its parent. The line has the CSS `color`. */
export function PatchShape({ patch: { x, y, side }, geometry, className }: Props) {
  const dotRadius = DOT_SHARE * side;
  return (
    <svg
      className={cx(styles.shape, className)}
      viewBox={`${x - side / 2} ${y - side / 2} ${side} ${side}`}
      data-shape={geometry.shape}
      aria-hidden="true"
    >
      <ShapeLine {...{ geometry, dotRadius }} className={styles.halo} />
      <ShapeLine {...{ geometry, dotRadius }} data-part="line" />
    </svg>
  );
}
