import type { Schemas } from "../../lib/api/client";
import { number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import styles from "./TrainingCurve.module.css";

const WIDTH = 600;
const HEIGHT = 110;

export function TrainingCurve({
  losses,
  steps: planned,
}: {
  losses: Schemas["Loss"][];
  steps?: number;
}) {
  const steps = planned || (losses.at(-1)?.step ?? 1);
  const highest = Math.max(...losses.map(({ loss }) => loss));
  const points = losses.map(({ step, loss }) => [
    (WIDTH * step) / steps,
    HEIGHT * (1 - loss / highest),
  ]);
  const latest = losses.at(-1)?.loss ?? 0;
  return (
    <figure className={styles.curve}>
      <svg
        viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Training curve"
      >
        <polyline points={points.join(" ")} />
      </svg>
      <figcaption className={ui.muted}>
        Loss over {number(steps)} steps, from {highest.toFixed(2)} at most to {latest.toFixed(2)}.
        It should fall and level off.
      </figcaption>
    </figure>
  );
}
