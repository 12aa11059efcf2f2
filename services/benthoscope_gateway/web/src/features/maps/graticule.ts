/** The meridians and parallels behind a map. */

import type { Size } from "../../lib/ui/useSize";
import { degreesText, latitudeOf, longitudeOf, yOf } from "./projection";
import { type MapView, onPlane, onScreen } from "./views";

const LEAST_SPACING_PX = 130;
const STEPS = [1, 2, 5, 10];
const WIDEST_STEP = 90;

/** `at` is the line's x or y in the view. */
export type GridLine = { at: number; text: string };

export function graticuleOf(view: MapView, size: Size) {
  const first = onPlane({ x: 0, y: 0 }, view, size);
  const last = onPlane({ x: size.width, y: size.height }, view, size);
  const meridians = roundDegrees(first.x, last.x, size.width).map(({ value, digits }) => ({
    at: onScreen({ x: value, y: 0 }, view, size).x,
    text: degreesText(longitudeOf(value), "EW", digits),
  }));
  const parallels = roundDegrees(latitudeOf(last.y), latitudeOf(first.y), size.height)
    .filter(({ value }) => Math.abs(value) < 90)
    .map(({ value, digits }) => ({
      at: onScreen({ x: 0, y: yOf(value) }, view, size).y,
      text: degreesText(value, "NS", digits),
    }));
  return { meridians, parallels };
}

function roundDegrees(from: number, to: number, px: number) {
  const least = ((to - from) * LEAST_SPACING_PX) / px;
  if (!(least > 0) || least > WIDEST_STEP) return [];
  const power = 10 ** Math.floor(Math.log10(least));
  const step = Math.min(power * (STEPS.find((each) => each * power >= least) ?? 10), WIDEST_STEP);
  const digits = Math.max(0, Math.ceil(-Math.log10(step) - 1e-9));
  const first = Math.ceil(from / step);
  const length = Math.floor(to / step) - first + 1;
  return Array.from({ length }, (_, at) => ({ value: (first + at) * step, digits }));
}
