import { keepFocus } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import type { Size } from "../../lib/ui/useSize";
import styles from "./MapCanvas.module.css";
import { placer } from "./placing";
import type { Point } from "./projection";
import { isInside, type MapView, onScreen } from "./views";

const PADDING_PX = 16;
const LETTER_PX = 7;
const WIDEST_PX = 180;

export type MapName = { key: number; text: string; at: Point; onClick?: () => void };

type Props = { names: MapName[]; dots: Point[]; view: MapView; size: Size };

/** Writes names beside their points. One for which earlier names leave no room is left out. */
export function Names({ names, dots, view, size }: Props) {
  if (!names.length) return null;
  const place = placer(dots, size);
  const shown = names.flatMap((name) => {
    const pixel = onScreen(name.at, view, size);
    const width = Math.min(LETTER_PX * name.text.length + PADDING_PX, WIDEST_PX);
    const box = isInside(pixel, size) && place(pixel, width);
    return box ? { ...name, ...box } : [];
  });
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
