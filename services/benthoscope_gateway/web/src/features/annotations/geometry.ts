/** Moves and resizes a shape with its circle, as the server does, so that the result shows at once. */

import type { Circle, Schemas } from "../../lib/api/client";

type Geometry = Schemas["Geometry"];
type Shaped = Circle & { geometry?: Geometry | null; outline?: number[] | null };

/** Maps points, given as x, y, x, y, from one circle to another. */
function mapPoints(points: number[], from: Circle, to: Circle): number[] {
  const scale = to.r / from.r;
  return points.map((value, index) =>
    index % 2 ? to.y + scale * (value - from.y) : to.x + scale * (value - from.x),
  );
}

/** A shape keeps its kind, except that a point becomes a circle when it is given another size. */
export function mapGeometry({ shape, points }: Geometry, from: Circle, to: Circle): Geometry {
  if (shape === "circle" || (shape === "point" && to.r !== from.r)) {
    return { shape: "circle", points: [to.x, to.y, to.r] };
  }
  return { shape, points: mapPoints(points, from, to) };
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
