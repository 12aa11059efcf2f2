import { expect, test } from "vitest";
import { cornerAt, distance, extentOf, type Geometry, ofBox } from "../../geometry";
import { handlesOf, isSound, moved, resized, rounded } from "./reshaping";

const LIMITS = { image_width: 400, image_height: 300 };
const SHAPES: Geometry[] = [
  { shape: "point", points: [50, 60] },
  { shape: "circle", points: [50, 60, 20] },
  { shape: "rectangle", points: [100, 100, 140, 130, 125, 150, 85, 120] },
  { shape: "ellipse", points: [140, 130, 85, 120, 60, 70, 115, 80] },
  { shape: "line", points: [20, 20, 220, 120] },
  { shape: "polygon", points: [80, 80, 160, 80, 160, 160, 80, 140] },
];

function seeded(seed: number): (limit: number) => number {
  let state = seed;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return (limit * state) / 2147483647;
  };
}

test.each(SHAPES)(
  "a $shape keeps its kind and stays on the image, whatever is dragged",
  (start) => {
    const random = seeded(7);
    let [shape, taken] = [start, 0];
    for (let turn = 0; turn < 300; turn++) {
      const handles = handlesOf(LIMITS, shape, 2);
      const handle = handles[Math.floor(random(handles.length))];
      const next = handle?.dragged({ x: random(500) - 50, y: random(400) - 50 }) ?? shape;
      if (!isSound(LIMITS, next)) continue;
      [shape, taken] = [next, taken + 1];
      expect(shape.shape).toBe(start.shape);
      expect(shape.points.every(Number.isFinite)).toBe(true);
      if (shape.shape !== "rectangle") continue;
      const span = (a: number, b: number) => distance(cornerAt(shape, a), cornerAt(shape, b));
      expect(span(0, 2)).toBeCloseTo(span(1, 3), 3);
      expect(span(0, 1)).toBeCloseTo(span(2, 3), 3);
    }
    expect(taken).toBeGreaterThan(200);
  },
);

test.each(SHAPES)("a handle that stays in its place leaves a $shape where it is", (shape) => {
  for (const handle of handlesOf(LIMITS, shape, 2).filter(({ role }) => role !== "add")) {
    expect(rounded(handle.dragged(handle))).toEqual(shape);
  }
});

test.each(SHAPES)("a $shape that is moved and resized and then put back is as it was", (shape) => {
  const there = resized(moved(LIMITS, shape, 30, -10), 1.5);
  expect(extentOf(there).r).toBeCloseTo(1.5 * extentOf(shape).r);
  expect(rounded(moved(LIMITS, resized(there, 1 / 1.5), -30, 10))).toEqual(shape);
});

test("a triangle, a straight line and a box have no corner to spare", () => {
  const triangle: Geometry = { shape: "polygon", points: [0, 0, 90, 0, 0, 90] };
  const line: Geometry = { shape: "line", points: [0, 0, 90, 0] };
  for (const shape of [triangle, line, ofBox({ x: 0, y: 0 }, { x: 90, y: 90 })]) {
    expect(handlesOf(LIMITS, shape, 1).filter(({ removed }) => removed)).toEqual([]);
  }
});

test("a collapsed shape is not sound, since the server would store another kind", () => {
  expect(isSound(LIMITS, ofBox({ x: 5, y: 5 }, { x: 5, y: 50 }))).toBe(false);
  expect(isSound(LIMITS, { shape: "polygon", points: [0, 0, 9, 9, 0, 0] })).toBe(false);
});

test.each(SHAPES.slice(1))("no handle lies on a $shape that is small on the screen", (shape) => {
  const extent = extentOf(shape);
  const scale = 10 / extent.r;
  for (const handle of handlesOf(LIMITS, shape, scale)) {
    expect(distance(handle, extent) * scale).toBeGreaterThan(20);
    expect(rounded(handle.dragged(handle))).toEqual(shape);
  }
});
