import type { Size } from "../../../lib/ui/useSize";

export const GAP = 3;

/**
 * Finds the number of columns that makes `count` square tiles largest, with `below` pixels under
 * each.
 */
export function layout(count: number, { width, height }: Size, below = 0) {
  let best = { columns: 1, side: 0 };
  for (let columns = 1; columns <= count; columns++) {
    const side =
      Math.floor(Math.min(width / columns, height / Math.ceil(count / columns) - below)) - GAP;
    if (side > best.side) best = { columns, side };
  }
  return best;
}
