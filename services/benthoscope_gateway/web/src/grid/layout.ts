import type { Size } from "../ui/useSize";

export const GAP = 3;

/** The number of columns that makes `count` square tiles largest. */
export function layout(count: number, { width, height }: Size): { columns: number; side: number } {
  let best = { columns: 1, side: 0 };
  for (let columns = 1; columns <= count; columns++) {
    const side = Math.floor(Math.min(width / columns, height / Math.ceil(count / columns))) - GAP;
    if (side > best.side) best = { columns, side };
  }
  return best;
}
