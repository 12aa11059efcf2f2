/** Finds room for names on the map. */

import type { Size } from "../../lib/ui/useSize";
import type { Point } from "./projection";

export const HEIGHT_PX = 22;
const GAP_PX = 10;
const CELL_PX = 4;

export type Box = { left: number; top: number; width: number };

/** Returns a function that gives each name in turn a box, beside its point and clear of the dots. */
export function placer(dots: Point[], size: Size) {
  const across = Math.ceil(size.width / CELL_PX) + 1;
  const cell = (px: number) => Math.floor(px / CELL_PX);
  const hasDot = new Uint8Array(across * (Math.ceil(size.height / CELL_PX) + 1));
  for (const { x, y } of dots)
    if (x >= 0 && x <= size.width) hasDot[cell(y) * across + cell(x)] = 1;
  const taken: Box[] = [];

  function covered({ left, top, width }: Box): number {
    let count = 0;
    for (let row = cell(top) - 1; row <= cell(top + HEIGHT_PX) + 1; row++) {
      for (let column = cell(left) - 1; column <= cell(left + width) + 1; column++) {
        count += hasDot[row * across + column] ?? 0;
      }
    }
    return count;
  }
  const isFree = ({ left, top, width }: Box) =>
    top >= 0 &&
    top + HEIGHT_PX <= size.height &&
    !taken.some(
      (other) =>
        Math.abs(other.top - top) < HEIGHT_PX &&
        other.left < left + width &&
        left < other.left + other.width,
    );

  /** Where every side has dots, it takes the one with the fewest. Names never cover each other. */
  return ({ x, y }: Point, width: number): Box | undefined => {
    const lefts = [x - width / 2, x + GAP_PX, x - GAP_PX - width];
    const tops = [y - GAP_PX - HEIGHT_PX, y - HEIGHT_PX / 2, y + GAP_PX];
    const [best] = tops
      .flatMap((top) =>
        lefts.map((left) => ({
          left: Math.max(0, Math.min(left, size.width - width)),
          top,
          width,
        })),
      )
      .filter(({ left, top }) => y < top || y > top + HEIGHT_PX || x < left || x > left + width)
      .filter(isFree)
      .map((box) => ({ box, count: covered(box) }))
      .sort((a, b) => a.count - b.count);
    if (best) taken.push(best.box);
    return best?.box;
  };
}
