/** The mouse in the image's own pixels. */

import { pointer } from "d3-selection";
import type { MouseEvent, PointerEvent } from "react";
import type { Point } from "../geometry";

/** On the screen. A press that moves no farther is a click, and any other is a drag. */
export const SLOP_PX = 4;
const MODIFIERS = ["Shift", "Control", "Alt", "Meta"];

const layersOf = (event: MouseEvent<SVGElement>) =>
  event.currentTarget.closest('[data-part="layers"]');

/** Returns the position of an event on a shape. */
export function pointOf(event: MouseEvent<SVGElement>): Point {
  const [x, y] = pointer(event.nativeEvent, layersOf(event));
  return { x, y };
}

/**
 * Follows a drag that began on a shape. Any key calls it off, since a key may change the image or
 * the tool under it.
 */
export function followDrag(
  start: PointerEvent<SVGElement>,
  onMove: (from: Point, to: Point) => void,
  onEnd: (isCompleted: boolean) => void,
): void {
  if (start.button) return;
  const [layers, from] = [layersOf(start), pointOf(start)];
  const listening = new AbortController();
  let dragging = false;
  function move(event: globalThis.PointerEvent) {
    dragging ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLOP_PX;
    const [x, y] = pointer(event, layers);
    if (dragging) onMove(from, { x, y });
  }
  function end(isCompleted: boolean) {
    listening.abort();
    onEnd(isCompleted);
  }
  function callOff(event: KeyboardEvent) {
    if (MODIFIERS.includes(event.key)) return;
    event.stopPropagation();
    end(false);
  }
  addEventListener("pointermove", move, listening);
  addEventListener("pointerup", () => end(true), listening);
  addEventListener("pointercancel", () => end(false), listening);
  addEventListener("keydown", callOff, { signal: listening.signal, capture: true });
}
