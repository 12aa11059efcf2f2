/** The ways in which a shape is moved and changed. None of them changes its kind. */

import { clamp } from "../../../../lib/ui/numbers";
import type { Frame } from "../../editor";
import {
  cornerAt,
  cornersOf,
  distance,
  extentOf,
  type Geometry,
  mapGeometry,
  midway,
  ofCircle,
  type Point,
  through,
} from "../../geometry";

export type Limits = Pick<Frame, "image_width" | "image_height">;

export const MIN_RADIUS = 2;
const MIN_SIDE = 1;
// On the screen: handles that are closer than this cannot be told apart.
const HANDLE_GAP_PX = 14;
// On the screen: handles would hide a shape with a smaller radius.
const SMALL_PX = 18;
const FEWEST_CORNERS = { point: 1, circle: 1, line: 2, polygon: 3, rectangle: 4, ellipse: 4 };

export const onImage = ({ image_width, image_height }: Limits, { x, y }: Point): Point => ({
  x: clamp(x, 0, image_width),
  y: clamp(y, 0, image_height),
});

export const rounded = ({ shape, points }: Geometry): Geometry => ({
  shape,
  points: points.map((value) => Math.round(100 * value) / 100),
});

/** Returns whether the server would store this shape as the kind that it is. */
export function isSound(limits: Limits, geometry: Geometry): boolean {
  const centre = extentOf(geometry);
  const distinct = new Set(cornersOf(geometry).map(({ x, y }) => `${x} ${y}`));
  return (
    distinct.size >= FEWEST_CORNERS[geometry.shape] &&
    distance(centre, onImage(limits, centre)) === 0 &&
    centre.r <= Math.max(limits.image_width, limits.image_height)
  );
}

export function moved(limits: Limits, geometry: Geometry, dx: number, dy: number): Geometry {
  const from = extentOf(geometry);
  const to = onImage(limits, { x: from.x + dx, y: from.y + dy });
  return mapGeometry(geometry, from, { ...to, r: from.r });
}

/** A point has no size, so it stays as it is. */
export function resized(geometry: Geometry, factor: number): Geometry {
  const from = extentOf(geometry);
  return mapGeometry(geometry, from, { ...from, r: Math.max(from.r * factor, MIN_RADIUS) });
}

const towards = (from: Point, to: Point, share: number): Point => ({
  x: from.x + share * (to.x - from.x),
  y: from.y + share * (to.y - from.y),
});

/** Returns the place on the line from `origin` through `end` that is nearest to `wanted`. */
function along(origin: Point, end: Point, wanted: Point): Point {
  const length = distance(origin, end);
  const dot =
    (wanted.x - origin.x) * (end.x - origin.x) + (wanted.y - origin.y) * (end.y - origin.y);
  return towards(origin, end, Math.max(dot / length, MIN_SIDE) / length);
}

/** A box keeps its angle and the opposite corner, and an ellipse its centre and its axes. */
function withCornerAt(geometry: Geometry, index: number, to: Point): Geometry {
  const corners = cornersOf(geometry);
  const after = (steps: number) => cornerAt(geometry, index + steps);
  const put = (steps: number, corner: Point) => corners.splice((index + steps) % 4, 1, corner);
  if (geometry.shape === "rectangle") {
    const [next, previous] = [along(after(2), after(1), to), along(after(2), after(3), to)];
    put(0, towards(after(2), midway(next, previous), 2));
    put(1, next);
    put(3, previous);
  } else if (geometry.shape === "ellipse") {
    const centre = midway(after(0), after(2));
    const end = along(centre, after(0), to);
    put(0, end);
    put(2, towards(end, centre, 2));
  } else {
    corners[index] = to;
  }
  return through(geometry.shape, corners);
}

export type Handle = Point & {
  role: "move" | "size" | "corner" | "add";
  /** Returns the shape with this handle in another place. */
  dragged: (to: Point) => Geometry;
  /** Returns the shape without this corner. Only a corner that can go has it. */
  removed?: () => Geometry;
};

function cornerHandles(limits: Limits, geometry: Geometry): Handle[] {
  const { shape } = geometry;
  const corners = cornersOf(geometry);
  return corners.map((corner, index) => ({
    ...corner,
    role: "corner",
    dragged: (to) => withCornerAt(geometry, index, onImage(limits, to)),
    ...(corners.length > FEWEST_CORNERS[shape] && {
      removed: () => through(shape, corners.toSpliced(index, 1)),
    }),
  }));
}

function addingHandles(limits: Limits, geometry: Geometry, gap: number): Handle[] {
  const { shape } = geometry;
  if (shape !== "line" && shape !== "polygon") return [];
  const [corners, centre] = [cornersOf(geometry), extentOf(geometry)];
  return corners.slice(0, shape === "line" ? -1 : undefined).flatMap((corner, index) => {
    const next = cornerAt(geometry, index + 1);
    // The middle of a straight line belongs to the handle that moves it.
    const isTaken = distance(midway(corner, next), centre) < gap;
    const place = towards(corner, next, isTaken ? 0.25 : 0.5);
    const dragged = (to: Point) =>
      through(shape, corners.toSpliced(index + 1, 0, onImage(limits, to)));
    return distance(place, corner) < gap ? [] : { ...place, role: "add", dragged };
  });
}

/**
 * Returns the handles that have room at this `scale`. The first one moves the whole shape. Those
 * of a small shape lie beside it.
 */
export function handlesOf(limits: Limits, geometry: Geometry, scale: number): Handle[] {
  const centre = extentOf(geometry);
  const { x, y, r } = centre;
  const gap = HANDLE_GAP_PX / scale;
  const isSmall = geometry.shape !== "point" && r * scale < SMALL_PX;
  const grip = { x: isSmall ? x - r - gap : x, y };
  const move: Handle = {
    ...grip,
    role: "move",
    dragged: (to) => moved(limits, geometry, to.x - grip.x, to.y - grip.y),
  };
  if (geometry.shape === "point") return [move];
  if (geometry.shape === "circle") {
    const reach = isSmall ? r + gap : r;
    const dragged = (to: Point) =>
      ofCircle({ x, y, r: Math.max(distance(centre, to) - (reach - r), MIN_RADIUS) });
    return [move, { x: x + reach, y, role: "size", dragged }];
  }
  if (isSmall) return [move];
  const spaced: Handle[] = [];
  for (const handle of cornerHandles(limits, geometry)) {
    if (distance(handle, spaced.at(-1) ?? move) >= gap) spaced.push(handle);
  }
  return [move, ...spaced, ...addingHandles(limits, geometry, gap)];
}
