import styles from "./Curves.module.css";
import { strokeOf } from "./measures";
import type { Standing } from "./queries";

/** A piece of the line with which an entry's curve is drawn. */
export function Swatch({ entry, entries }: { entry: Standing; entries: Standing[] }) {
  return (
    <svg className={styles.swatch} viewBox="0 0 22 4" aria-hidden="true">
      <path d="M0 2h22" {...strokeOf(entry, entries)} />
    </svg>
  );
}
