/** Keyboard shortcuts. One list both binds the keys and shows them, as buttons where that fits. */

import { type MouseEvent, useEffect, useEffectEvent } from "react";
import { createKeybindingsHandler } from "tinykeys";
import { can } from "../api/session";
import { ui } from "./styles";

export type Shortcut = {
  /** In tinykeys' notation. */
  keys: string[];
  /** Without these two, it is not listed. */
  shown?: string;
  label?: string;
  run: (event?: KeyboardEvent) => void;
  /** Whether holding the key repeats it. */
  repeats?: boolean;
  /** Set for a switch. */
  on?: boolean;
  /** It makes sense only with the key, so it gets no button. */
  keyOnly?: boolean;
  /** It changes something, so a viewer is not offered it. */
  edits?: boolean;
};

const isOffered = ({ edits }: Shortcut) => !edits || can("annotator");

export const editsAll = (shortcuts: Shortcut[]) =>
  shortcuts.map((shortcut) => ({ ...shortcut, edits: true }));

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Returns a shortcut for the four arrow keys, with or without Shift. */
export function arrows(label: string, run: (dx: number, dy: number, shift: boolean) => void) {
  return {
    keys: Object.keys(ARROWS).flatMap((key) => [key, `Shift+${key}`]),
    shown: "← ↑ ↓ →",
    label,
    repeats: true,
    keyOnly: true,
    run(event?: KeyboardEvent) {
      if (!event) return;
      const [dx = 0, dy = 0] = ARROWS[event.key as keyof typeof ARROWS];
      run(dx, dy, event.shiftKey);
    },
  } satisfies Shortcut;
}

export function undoShortcut(run: () => void): Shortcut {
  return { keys: ["z", "$mod+z"], shown: "Z", label: "Undo", run, edits: true };
}

export function stepShortcuts(next: string, step: (by: number) => void): Shortcut[] {
  return [
    { keys: ["p", "PageUp"], shown: "P", label: "Previous", run: () => step(-1) },
    { keys: ["n", "PageDown"], shown: "N", label: next, run: () => step(1) },
  ];
}

/** Returns whether the key operates the focused control, and so is no shortcut. */
function belongsToControl({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof Element)) return false;
  if (target.matches("input, select, textarea")) return true;
  return target.matches("a, button, summary") && (key === " " || key === "Enter");
}

export function useShortcuts(shortcuts: Shortcut[]): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (document.querySelector(":modal, :popover-open")) return;
    if (event.key === "Escape") focusSurface();
    if (belongsToControl(event)) return;
    const bindings = shortcuts.filter(isOffered).flatMap(({ keys, run, repeats }) =>
      keys.map((key) => [
        key,
        () => {
          // A key may match twice, by its name and by its place.
          if (event.defaultPrevented) return;
          event.preventDefault();
          if (repeats || !event.repeat) run(event);
        },
      ]),
    );
    createKeybindingsHandler(Object.fromEntries(bindings))(event);
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** Moves the focus back to the grid or the image, where the shortcuts act. */
export function focusSurface(): void {
  document.querySelector<HTMLElement>(`.${ui.surface}`)?.focus();
}

/** Keeps a button from taking the focus, or the next Enter would press it again. */
export const keepFocus = { onMouseDown: (event: MouseEvent) => event.preventDefault() };

export function ShortcutButton({ shortcut, primary }: { shortcut: Shortcut; primary?: boolean }) {
  const { shown, label, run, on } = shortcut;
  if (!isOffered(shortcut)) return null;
  return (
    <button
      type="button"
      className={primary ? ui.primary : undefined}
      aria-pressed={on}
      onClick={() => run()}
      {...keepFocus}
    >
      <kbd>{shown}</kbd>
      <span className={ui.clipped}>{label}</span>
      {on !== undefined && <span className={ui.switch}>{on ? "on" : "off"}</span>}
    </button>
  );
}

export function ShortcutButtons({ shortcuts }: { shortcuts: Shortcut[] }) {
  return shortcuts.map((shortcut) => <ShortcutButton key={shortcut.shown} shortcut={shortcut} />);
}

export function ShortcutList({ title, shortcuts }: { title: string; shortcuts: Shortcut[] }) {
  return (
    <section className={ui.shortcuts} data-part="shortcuts">
      <h2>{title}</h2>
      {shortcuts
        .filter((shortcut) => shortcut.shown && isOffered(shortcut))
        .map((shortcut) =>
          shortcut.keyOnly ? (
            <p key={shortcut.shown}>
              <kbd>{shortcut.shown}</kbd>
              {shortcut.label}
            </p>
          ) : (
            <ShortcutButton key={shortcut.shown} shortcut={shortcut} />
          ),
        )}
    </section>
  );
}
