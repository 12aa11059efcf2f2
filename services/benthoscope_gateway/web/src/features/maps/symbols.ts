/** How each kind of dot looks. The kinds differ in shape too, and not only in colour. */

import { coloursOf } from "./classes";
import { Mark } from "./readings";

export const BACKGROUND = "#0e1519";

/** `size` is its share of the map's dot radius. */
export type DotSymbol = { fill: string; stroke: string; size: number; isCross?: boolean };

export const SYMBOLS: Record<Exclude<Mark, 0 | 5>, DotSymbol> = {
  [Mark.noFigure]: { fill: "#b7c4ca", stroke: BACKGROUND, size: 1.15, isCross: true },
  [Mark.unreviewed]: { fill: BACKGROUND, stroke: "#7d909a", size: 0.8 },
  [Mark.none]: { fill: "#5b666c", stroke: BACKGROUND, size: 1 },
  [Mark.seen]: { fill: BACKGROUND, stroke: "#ff9d5c", size: 0.9 },
};

const ARM = 0.3;
/** The corners of a cross of radius 1, turned by 45°. */
export const CROSS = [0, 1, 2, 3].flatMap((quarter) => {
  const angle = ((quarter + 0.5) * Math.PI) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = (x: number, y: number) => [x * cos - y * sin, x * sin + y * cos] as const;
  return [turned(1, -ARM), turned(1, ARM), turned(ARM, ARM)];
});

const filled = (fill: string): DotSymbol => ({ fill, stroke: BACKGROUND, size: 1.1 });

/** Returns a symbol for each class of values. Without classes, the dots only show places. */
export const classSymbols = (breaks?: number[]) =>
  (breaks ? coloursOf(breaks) : ["#4cc9d8"]).map(filled);
