import { expect, test } from "vitest";
import { gridOf, largestShare, shareAt, stripOf } from "./perspective";

// A camera one metre up and tilted by 45°, whose focal length of 200 px is half of its width.
const SIZE = { width: 400, height: 400 };
const HALF = Math.SQRT1_2;
const TO_METRES = [
  [1 / 200, 0, -1],
  [0, HALF / 200, -2 * HALF],
  [0, HALF / 200, 0],
];

test("the strip reaches from the near edge to its share of the frame, short of the horizon", () => {
  expect(shareAt(TO_METRES, SIZE, [17, 300])).toBeCloseTo(0.25);
  expect(stripOf(TO_METRES, SIZE, 0.25).edge.map(([, y]) => Math.round(y))).toEqual([300, 300]);
  expect(largestShare(TO_METRES, SIZE)).toBeCloseTo(0.8);
});

test("the grid's lines lie where the camera sees round distances", () => {
  const { lines, metres } = gridOf(TO_METRES, SIZE);
  expect(metres).toBeCloseTo(0.2);
  // The line of sight meets the seabed one metre ahead.
  const rows = lines.filter(([a, b]) => Math.abs((a?.[1] ?? 0) - (b?.[1] ?? 0)) < 1e-6);
  expect(rows.map(([end]) => Math.round(end?.[1] ?? 0))).toContain(200);
});
