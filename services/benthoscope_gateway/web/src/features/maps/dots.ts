/**
 * Gathers the images that would hide each other into one dot with their joint figure.
 *
 * So a colour never depends on which image was drawn last, and a view has a bounded number of dots.
 */

import type { Size } from "../../lib/ui/useSize";
import type { Columns } from "./columns";
import type { Point } from "./projection";
import { Mark } from "./readings";
import { type MapView, onPlane } from "./views";

/** Its `x` and `y` are pixels of the view. */
export type Dot = Point & {
  images: number;
  /** Those that have a figure, and the sums of their readings. */
  known: number;
  amount: number;
  extent: number;
  /** The place that stands for it, which is the one where most was found. */
  index: number;
};

export type Scene = { columns: Columns; view: MapView; size: Size };

export function dotsOf({ columns, view, size }: Scene, spacingPx: number): Dot[] {
  const { xs, ys, marks } = columns;
  // The cells are fixed on the plane and grow in steps, so that dots keep still in a moving view.
  const perUnit = 2 ** (Math.floor(2 * Math.log2(view.scale / spacingPx)) / 2);
  const corner = onPlane({ x: 0, y: 0 }, view, size);
  const left = Math.floor(corner.x * perUnit) - 1;
  const top = Math.floor(corner.y * perUnit) - 1;
  const across = Math.ceil((size.width / view.scale) * perUnit) + 3;
  const down = Math.ceil((size.height / view.scale) * perUnit) + 3;
  const cells = new Array<Dot | undefined>(across * down);
  const dots: Dot[] = [];
  for (let index = 0; index < xs.length; index++) {
    const x = xs[index] as number;
    const y = ys[index] as number;
    const column = x * perUnit - left;
    const row = y * perUnit - top;
    if (column < 0 || row < 0 || column >= across || row >= down) continue;
    if (marks[index] === Mark.nothing) continue;
    const cell = (row | 0) * across + (column | 0);
    let dot = cells[cell];
    if (!dot) {
      dot = { x: 0, y: 0, images: 0, known: 0, amount: 0, extent: 0, index };
      cells[cell] = dot;
      dots.push(dot);
    }
    add(dot, columns, index);
    dot.x += x - corner.x;
    dot.y += y - corner.y;
  }
  for (const dot of dots) {
    dot.x *= view.scale / dot.images;
    dot.y *= view.scale / dot.images;
  }
  return dots;
}

export function dotOfOne({ x, y }: Point, columns: Columns, index: number): Dot {
  const dot = { x, y, images: 0, known: 0, amount: 0, extent: 0, index };
  add(dot, columns, index);
  return dot;
}

function add(dot: Dot, { marks, amounts, extents }: Columns, index: number): void {
  const amount = amounts[index] as number;
  const extent = extents[index] as number;
  dot.images++;
  if (extent) {
    dot.known++;
    dot.amount += amount;
    dot.extent += extent;
  }
  const lead = (marks[index] as number) - (marks[dot.index] as number);
  if (lead > 0 || (lead === 0 && amount > (amounts[dot.index] as number))) dot.index = index;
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
