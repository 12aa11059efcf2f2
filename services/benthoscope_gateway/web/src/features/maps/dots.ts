/**
 * Gathers the images that would hide each other into one dot with their joint figure.
 *
 * So a colour never depends on which image was drawn last, and a view has a bounded number of dots.
 */

import type { Size } from "../../lib/ui/useSize";
import type { Point } from "./projection";
import { Mark, type Reading } from "./readings";
import { type MapView, onPlane } from "./views";

export type Place = Point & { startsLine: boolean };

/** Its `x` and `y` are pixels of the view. */
export type Dot = Point & {
  images: number;
  /** Those that have a figure, and the sums of their readings. */
  known: number;
  amount: number;
  extent: number;
  /** The place that stands for it, which is the one where most was found, and its reading. */
  index: number;
  reading: Reading;
};

export type Scene = { places: Place[]; readings: Reading[]; view: MapView; size: Size };

export function dotsOf({ places, readings, view, size }: Scene, spacingPx: number): Dot[] {
  // The cells are fixed on the plane and grow in steps, so that dots keep still in a moving view.
  const side = 2 ** (Math.ceil(2 * Math.log2(spacingPx / view.scale)) / 2);
  const corner = onPlane({ x: 0, y: 0 }, view, size);
  const [left, top] = [Math.floor(corner.x / side) - 1, Math.floor(corner.y / side) - 1];
  const columns = Math.ceil(size.width / view.scale / side) + 3;
  const rows = Math.ceil(size.height / view.scale / side) + 3;
  const cells = new Array<Dot | undefined>(columns * rows);
  const dots: Dot[] = [];
  for (let index = 0; index < places.length; index++) {
    const { x, y } = places[index] as Place;
    const column = Math.floor(x / side) - left;
    const row = Math.floor(y / side) - top;
    const reading = readings[index] as Reading;
    if (column < 0 || row < 0 || column >= columns || row >= rows) continue;
    if (reading.mark === Mark.nothing) continue;
    let dot = cells[row * columns + column];
    if (!dot) {
      dot = { x: 0, y: 0, images: 0, known: 0, amount: 0, extent: 0, index, reading };
      cells[row * columns + column] = dot;
      dots.push(dot);
    }
    add(dot, index, reading);
    dot.x += ((x - corner.x) * view.scale - dot.x) / dot.images;
    dot.y += ((y - corner.y) * view.scale - dot.y) / dot.images;
  }
  return dots;
}

export function dotOfOne(pixel: Point, index: number, reading: Reading): Dot {
  const dot = { ...pixel, images: 0, known: 0, amount: 0, extent: 0, index, reading };
  add(dot, index, reading);
  return dot;
}

function add(dot: Dot, index: number, reading: Reading): void {
  dot.images++;
  if (reading.extent) {
    dot.known++;
    dot.amount += reading.amount;
    dot.extent += reading.extent;
  }
  if ((reading.mark - dot.reading.mark || reading.amount - dot.reading.amount) > 0) {
    dot.index = index;
    dot.reading = reading;
  }
}

export function nearest<T extends Point>(points: T[], to: Point, within = Infinity): T | undefined {
  let found: T | undefined;
  let least = within ** 2;
  for (const point of points) {
    const squared = (point.x - to.x) ** 2 + (point.y - to.y) ** 2;
    if (squared < least) [found, least] = [point, squared];
  }
  return found;
}
