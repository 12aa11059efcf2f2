/** Shapes and their circles, worked out as the server does, so that a change shows at once. */

import type { Circle, Schemas } from "../../lib/api/client";

export type Geometry = Schemas["Geometry"];
export type Point = { x: number; y: number };
type Shaped = Circle & { geometry?: Geometry | null; outline?: number[] | null };

/** The circle of any shape but a circle is at least this large. */
const LEAST_RADIUS = 10;

export const SHAPE_NAMES: Record<Geometry["shape"], string> = {
  point: "point",
  circle: "circle",
  rectangle: "box",
  line: "line",
  ellipse: "ellipse",
  polygon: "polygon",
};

export const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

export const midway = (a: Point, b: Point): Point => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/** Returns one corner, counting around the shape. That of a circle is its centre. */
export function cornerAt({ points }: Geometry, index: number): Point {
  const at = 2 * (index % (points.length >> 1));
  return { x: points[at] ?? 0, y: points[at + 1] ?? 0 };
}

export const cornersOf = (geometry: Geometry): Point[] =>
  Array.from({ length: geometry.points.length >> 1 }, (_, index) => cornerAt(geometry, index));

export const through = (shape: Geometry["shape"], corners: Point[]): Geometry => ({
  shape,
  points: corners.flatMap(({ x, y }) => [x, y]),
});

export const ofCircle = ({ x, y, r }: Circle): Geometry => ({ shape: "circle", points: [x, y, r] });

/** Returns the upright box that has these two corners. */
export function ofBox(a: Point, b: Point): Geometry {
  const [left, top, right, bottom] = boundsOf([a, b]);
  return { shape: "rectangle", points: [left, top, right, top, right, bottom, left, bottom] };
}

export type Bounds = [left: number, top: number, right: number, bottom: number];

export function boundsOf(corners: Point[]): Bounds {
  return corners.reduce<Bounds>(
    ([left, top, right, bottom], { x, y }) => [
      Math.min(left, x),
      Math.min(top, y),
      Math.max(right, x),
      Math.max(bottom, y),
    ],
    [Infinity, Infinity, -Infinity, -Infinity],
  );
}

/** Returns the middle of a shape, with half of its longer side or axis as the radius. */
export function extentOf(geometry: Geometry): Circle {
  const { shape, points } = geometry;
  if (shape === "circle") return { ...cornerAt(geometry, 0), r: points[2] ?? 0 };
  const [left, top, right, bottom] = boundsOf(cornersOf(geometry));
  const span = (a: number, b: number) => distance(cornerAt(geometry, a), cornerAt(geometry, b));
  let length = Math.max(right - left, bottom - top);
  if (shape === "rectangle") length = Math.max(span(0, 1), span(1, 2));
  if (shape === "ellipse") length = Math.max(span(0, 2), span(1, 3));
  return { x: (left + right) / 2, y: (top + bottom) / 2, r: length / 2 };
}

/** Returns the circle that stands for a shape in patches and in matching. */
export function circleOf(geometry: Geometry): Circle {
  const extent = extentOf(geometry);
  return geometry.shape === "circle" ? extent : { ...extent, r: Math.max(extent.r, LEAST_RADIUS) };
}

export const isSameShape = (a: Geometry, b: Geometry) =>
  a.shape === b.shape && a.points.join() === b.points.join();

/** Maps points, given as x, y, x, y, from one circle to another. */
function mapPoints(points: number[], from: Circle, to: Circle): number[] {
  const scale = from.r ? to.r / from.r : 1;
  return points.map((value, index) =>
    index % 2 ? to.y + scale * (value - from.y) : to.x + scale * (value - from.x),
  );
}

/** Moves and scales a shape with a circle. It keeps its kind. */
export function mapGeometry({ shape, points }: Geometry, from: Circle, to: Circle): Geometry {
  return shape === "circle" ? ofCircle(to) : { shape, points: mapPoints(points, from, to) };
}

/** Returns a region or a mark with another circle, which its geometry and its outline follow. */
export function withCircle<T extends Shaped>(shaped: T, { x, y, r }: Circle): T {
  const { geometry, outline } = shaped;
  const circle = { x, y, r };
  return {
    ...shaped,
    ...circle,
    ...(geometry && { geometry: mapGeometry(geometry, shaped, circle) }),
    ...(outline && { outline: mapPoints(outline, shaped, circle) }),
  };
}

/** Returns a region with another shape. A detector's outline follows a circle that stays one. */
export function withGeometry<T extends Shaped>(shaped: T, geometry: Geometry): T {
  const circle = circleOf(geometry);
  const staysCircle = geometry.shape === "circle" && shaped.geometry?.shape === "circle";
  return staysCircle
    ? withCircle(shaped, circle)
    : { ...shaped, ...circle, geometry, outline: null };
}
