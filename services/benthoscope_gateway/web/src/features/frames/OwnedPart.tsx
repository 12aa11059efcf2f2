/** The part of the seabed that a frame counts. */

import type { Schemas } from "../../lib/api/client";
import { percent } from "../../lib/ui/format";
import styles from "./OwnedPart.module.css";

type Props = { width: number; height: number; outline: Schemas["Frame"]["owned_outline"] };

/** Dims the rest of the image. With `isFaint`, she can still annotate there. */
export function OwnedPart({ width, height, outline, isFaint }: Props & { isFaint?: boolean }) {
  if (!outline) return null;
  const rings = outline.flat().map((ring) => `M${ring.join("L")}Z`);
  return (
    <g className={styles.part} data-faint={isFaint}>
      <path className={styles.elsewhere} d={`M0 0H${width}V${height}H0Z${rings.join("")}`} />
      <path className={styles.border} d={rings.join("")} />
    </g>
  );
}

/** A share that is neither nothing nor all is never shown as 0% or 100%. */
export const shareText = (share: number) => percent(Math.min(Math.max(share, 0.01), 0.99));

/** Says what a frame that overlaps an earlier one counts. */
export const ownershipText = ({ owned_share }: { owned_share: number }) =>
  owned_share
    ? `counts the bright ${shareText(owned_share)}, which no earlier image shows`
    : "adds no seabed, since earlier images show it all";
