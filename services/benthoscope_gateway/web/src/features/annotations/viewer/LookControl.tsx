import { type ReactNode, useId } from "react";
import { focusSurface, keepFocus } from "../../../lib/ui/keys";
import { usePreferences } from "../../../lib/ui/preferences";
import { cx, ui } from "../../../lib/ui/styles";
import styles from "./LookControl.module.css";
import type { Look } from "./look";

const SLIDERS = [
  ["brightness", "Brightness", -100],
  ["contrast", "Contrast", -100],
  ["colour", "Colour correction", 0],
] as const;
const PLAIN: Look = { brightness: 0, contrast: 0, colour: 0 };

/** Returns her adjustments, or nothing if she has made none. */
export function useLook(): Look | undefined {
  const { brightness, contrast, colour } = usePreferences();
  return brightness || contrast || colour ? { brightness, contrast, colour } : undefined;
}

/** A button that opens the adjustments of the picture, and any further settings of the view. */
export function LookControl({ children }: { children?: ReactNode }) {
  const id = useId();
  const look = useLook();
  return (
    <>
      <button
        type="button"
        popoverTarget={id}
        className={look && styles.adjusted}
        aria-label={look && "Display, adjusted"}
        title={look && "The picture is adjusted"}
        {...keepFocus}
      >
        Display
      </button>
      <div
        id={id}
        popover="auto"
        className={cx(ui.card, styles.look)}
        onToggle={({ newState }) => newState === "closed" && focusSurface()}
      >
        {SLIDERS.map(([name, text, min]) => (
          <label key={name}>
            {text}
            <input
              type="range"
              min={min}
              max={100}
              step={5}
              value={(look ?? PLAIN)[name]}
              onChange={({ target }) => usePreferences.setState({ [name]: target.valueAsNumber })}
            />
          </label>
        ))}
        <div className={ui.row}>
          <p className={cx(ui.muted, ui.spacer)}>Only your screen changes.</p>
          <button type="button" disabled={!look} onClick={() => usePreferences.setState(PLAIN)}>
            Reset
          </button>
        </div>
        {children}
      </div>
    </>
  );
}
