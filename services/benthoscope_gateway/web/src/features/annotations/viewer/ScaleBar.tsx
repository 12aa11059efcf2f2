import { figure } from "../../../lib/ui/format";
import styles from "./Viewport.module.css";

const LONGEST_PX = 160;

function inWords(metres: number): string {
  if (metres >= 1000) return `${figure(metres / 1000)} km`;
  if (metres >= 1) return `${figure(metres)} m`;
  return metres >= 0.01 ? `${figure(100 * metres)} cm` : `${figure(1000 * metres)} mm`;
}

/** A bar of a round length. `metresPerPx` is for a pixel of the screen. */
export function ScaleBar({ metresPerPx, isLocal }: { metresPerPx: number; isLocal: boolean }) {
  const longest = LONGEST_PX * metresPerPx;
  const power = 10 ** Math.floor(Math.log10(longest));
  const metres = power * ([5, 2].find((digit) => digit * power <= longest) ?? 1);
  return (
    <figure
      className={styles.scaleBar}
      aria-label="Scale bar"
      style={{ width: metres / metresPerPx }}
    >
      {inWords(metres)}
      {isLocal && <small>across the centre</small>}
    </figure>
  );
}
