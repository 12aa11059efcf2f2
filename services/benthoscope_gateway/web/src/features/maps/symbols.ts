/** How each kind of dot looks. The kinds differ in shape too, and not only in colour. */

import { coloursOf } from "./classes";
import { Mark } from "./readings";

export const BACKGROUND = "#0e1519";

/** `size` is its share of the map's dot radius. */
export type DotSymbol = { fill: string; stroke: string; size: number };

export const SYMBOLS: Record<Exclude<Mark, 0 | 5>, DotSymbol> = {
  [Mark.noFigure]: { fill: "#7d909a", stroke: BACKGROUND, size: 0.55 },
  [Mark.unreviewed]: { fill: BACKGROUND, stroke: "#7d909a", size: 0.8 },
  [Mark.none]: { fill: "#5b666c", stroke: BACKGROUND, size: 1 },
  [Mark.seen]: { fill: BACKGROUND, stroke: "#ff9d5c", size: 0.9 },
};

const filled = (fill: string): DotSymbol => ({ fill, stroke: BACKGROUND, size: 1.1 });

/** Returns a symbol for each class of values. Without classes, the dots only show places. */
export const classSymbols = (breaks?: number[]) =>
  (breaks ? coloursOf(breaks) : ["#4cc9d8"]).map(filled);
