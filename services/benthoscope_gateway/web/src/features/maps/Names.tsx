import { keepFocus } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import type { Size } from "../../lib/ui/useSize";
import styles from "./MapCanvas.module.css";
import type { Point } from "./projection";
import { isInside, type MapView, onScreen } from "./views";

const HEIGHT_PX = 22;
const GAP_PX = 8;
const LETTER_PX = 7;
const WIDEST_PX = 180;

export type MapName = { key: number; text: string; at: Point; onClick?: () => void };

/** Writes names above their points. One that would cover an earlier one is left out. */
export function Names({ names, view, size }: { names: MapName[]; view: MapView; size: Size }) {
  const shown: (MapName & { left: number; top: number; width: number })[] = [];
  for (const name of names) {
    const pixel = onScreen(name.at, view, size);
    const width = Math.min(LETTER_PX * name.text.length + 2 * GAP_PX, WIDEST_PX);
    const left = Math.max(0, Math.min(pixel.x - width / 2, size.width - width));
    const top = pixel.y - GAP_PX - HEIGHT_PX;
    const covers = shown.some(
      (other) =>
        Math.abs(other.top - top) < HEIGHT_PX &&
        other.left < left + width &&
        left < other.left + other.width,
    );
    if (isInside(pixel, size) && !covers) shown.push({ ...name, left, top, width });
  }
  return shown.map(({ key, text, onClick, left, top, width }) => (
    <div
      key={key}
      className={styles.name}
      style={{ transform: `translate(${left}px, ${top}px)`, width }}
    >
      {onClick ? (
        <button
          type="button"
          title={`Zoom to ${text}`}
          tabIndex={-1}
          onClick={onClick}
          {...keepFocus}
        >
          <span className={ui.clipped}>{text}</span>
        </button>
      ) : (
        <span className={cx(ui.clipped, ui.muted)}>{text}</span>
      )}
    </div>
  ));
}
