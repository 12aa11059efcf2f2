import type { Point } from "../annotations/geometry";
import styles from "./Crosshair.module.css";

type Props = Point & {
  /** How far its arms begin and end from the point, in the units of the drawing. */
  gap: number;
  reach: number;
  colour?: string;
};

/** Four arms that point at a place, and leave the place itself free. */
export function Crosshair({ x, y, gap, reach, colour = "#fff" }: Props) {
  const arm = reach - gap;
  const across = `M${x - reach} ${y}h${arm}m${2 * gap} 0h${arm}`;
  const arms = `${across}M${x} ${y - reach}v${arm}m0 ${2 * gap}v${arm}`;
  return (
    <g className={styles.crosshair} data-part="crosshair">
      <path d={arms} className={styles.halo} />
      <path d={arms} stroke={colour} />
    </g>
  );
}
