/** A map's places as columns of numbers, which can be gone through on every frame. */

import type { Point } from "./projection";
import type { Reading } from "./readings";

export type Place = Point & { startsLine: boolean };

export type Columns = ReturnType<typeof columnsOf>;

/** `readings` has one for each place. */
export function columnsOf(places: Place[], readings: Reading[]) {
  function column<T>(items: T[], of: (item: T, index: number) => number) {
    const numbers = new Float64Array(items.length);
    items.forEach((item, index) => {
      numbers[index] = of(item, index);
    });
    return numbers;
  }
  return {
    xs: column(places, ({ x }) => x),
    ys: column(places, ({ y }) => y),
    /** The length of the path from the place before, or 0 where a line starts. */
    steps: column(places, ({ x, y, startsLine }, index) => {
      const before = places[index - 1];
      return before && !startsLine ? Math.hypot(x - before.x, y - before.y) : 0;
    }),
    marks: column(readings, ({ mark }) => mark),
    amounts: column(readings, ({ amount }) => amount),
    extents: column(readings, ({ extent }) => extent),
  };
}
