import type { Schemas } from "../../lib/api/client";
import styles from "./Board.module.css";

export const points = (share: number) => (100 * share).toFixed(1);

/** A table's cell with a percentage, and below it the 95% interval. */
export function Share({ of }: { of?: Schemas["Measured"] | null }) {
  if (!of) return <td>–</td>;
  const { value, low, high } = of;
  return (
    <td>
      {points(value)}%
      {low !== null && high !== null && (
        <small className={styles.below}>
          {Math.floor(100 * low)} to {Math.ceil(100 * high)}
        </small>
      )}
    </td>
  );
}
