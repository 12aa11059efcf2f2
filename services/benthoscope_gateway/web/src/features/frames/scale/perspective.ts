/** The geometry of an oblique frame, for drawing its near strip, a grid and a scale bar. */

import type { Schemas } from "../../../lib/api/client";

export type Place = [number, number];
type Matrix = number[][];
type Size = { width: number; height: number };

export const LEAST_SHARE = 0.05;
// As on the server, nothing is measured beyond this multiple of the near edge's distance.
const FARTHEST_REACH = 5;
const FEWEST_SQUARES_ACROSS = 4;

const times = ([a = 0, b = 0, c = 0]: number[] = [], [x, y]: Place) => a * x + b * y + c;

function carry(matrix: Matrix, place: Place): Place {
  const depth = times(matrix[2], place);
  return [times(matrix[0], place) / depth, times(matrix[1], place) / depth];
}

/** The inverse but for a factor, which `carry` divides out. */
function inverse(matrix: Matrix): Matrix {
  const at = (row: number, column: number) => matrix[row % 3]?.[column % 3] ?? 0;
  return [0, 1, 2].map((i) =>
    [0, 1, 2].map((j) => at(j + 1, i + 1) * at(j + 2, i + 2) - at(j + 1, i + 2) * at(j + 2, i + 1)),
  );
}

export const cornersOf = ({ width, height }: Size): Place[] => [
  [0, 0],
  [width, 0],
  [width, height],
  [0, height],
];

/** Cuts a convex polygon where a linear margin is zero. `edge` has the ends of the cut. */
function cut(corners: Place[], margin: (place: Place) => number) {
  const inside: Place[] = [];
  const edge: Place[] = [];
  corners.forEach((end, index) => {
    const start = corners.at(index - 1) as Place;
    const [before, after] = [margin(start), margin(end)];
    if (before > 0 !== after > 0) {
      const part = before / (before - after);
      const crossing = [0, 1].map((i) => (1 - part) * (start[i] ?? 0) + part * (end[i] ?? 0));
      inside.push(crossing as Place);
      edge.push(crossing as Place);
    }
    if (after > 0) inside.push(end);
  });
  return { inside, edge };
}

/** The part of the frame that is near enough to measure. */
function measurable(toMetres: Matrix, size: Size): Place[] {
  const corners = cornersOf(size);
  const least = Math.max(...corners.map((each) => times(toMetres[2], each))) / FARTHEST_REACH;
  return cut(corners, (place) => times(toMetres[2], place) - least).inside;
}

/** Returns how far a place lies from the frame's near edge, as a share of the frame. */
export function shareAt(toMetres: Matrix, size: Size, place: Place): number {
  const [a = 0, b = 0] = toMetres[2] ?? [];
  const towardsNear = a || b ? [a, b] : [0, 1];
  const along = cornersOf(size).map((corner) => times(towardsNear, corner));
  const [far, near] = [Math.min(...along), Math.max(...along)];
  return (near - times(towardsNear, place)) / (near - far);
}

export const largestShare = (toMetres: Matrix, size: Size) =>
  Math.max(...measurable(toMetres, size).map((corner) => shareAt(toMetres, size, corner)));

export const stripOf = (toMetres: Matrix, size: Size, share: number) =>
  cut(cornersOf(size), (place) => share - shareAt(toMetres, size, place));

/** Returns the lines of a grid on the seabed, in pixels, and the round side of its squares. */
export function gridOf(toMetres: Matrix, size: Size): { lines: Place[][]; metres: number } {
  const seabed = measurable(toMetres, size).map((corner) => carry(toMetres, corner));
  const nearest = cornersOf(size).reduce((one, other) =>
    times(toMetres[2], one) > times(toMetres[2], other) ? one : other,
  );
  const widest = (size.width * metresAcross(toMetres, nearest)) / FEWEST_SQUARES_ACROSS;
  const power = 10 ** Math.floor(Math.log10(widest));
  const metres = power * ([5, 2].find((digit) => digit * power <= widest) ?? 1);
  const toPixels = inverse(toMetres);
  const lines = ([0, 1] as const).flatMap((axis) => {
    const first = Math.ceil(Math.min(...seabed.map((corner) => corner[axis])) / metres);
    return Array.from({ length: Math.ceil(extent(seabed, axis) / metres) }, (_, index) =>
      cut(seabed, (place) => place[axis] - (first + index) * metres).edge.map((end) =>
        carry(toPixels, end),
      ),
    );
  });
  return { lines: lines.filter((line) => line.length === 2), metres };
}

const distance = ([x1, y1]: Place, [x2, y2]: Place) => Math.hypot(x2 - x1, y2 - y1);

function extent(places: Place[], axis: 0 | 1): number {
  const values = places.map((place) => place[axis]);
  return Math.max(...values) - Math.min(...values);
}

const metresAcross = (toMetres: Matrix, [x, y]: Place) =>
  distance(carry(toMetres, [x - 0.5, y]), carry(toMetres, [x + 0.5, y]));

/** What a viewport's scale bar goes by: one number, or for a tilted frame one for each place. */
export function scaleForBar(frame: Schemas["Frame"] | undefined) {
  const toMetres = frame?.to_metres;
  if (!toMetres) return frame?.metres_per_px;
  const nearest = Math.max(...cornersOf(frame).map((corner) => times(toMetres[2], corner)));
  return ({ x, y }: { x: number; y: number }) =>
    times(toMetres[2], [x, y]) > nearest / FARTHEST_REACH ? metresAcross(toMetres, [x, y]) : null;
}

export const pathThrough = (places: number[][]) =>
  places.map(([x, y], index) => `${index ? "L" : "M"}${x} ${y}`).join("");
