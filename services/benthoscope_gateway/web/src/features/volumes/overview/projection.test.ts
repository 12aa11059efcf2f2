import { expect, test } from "vitest";
import { project, roundLength } from "./projection";

const FRAME = { width: 220, height: 120, margin: 10 };

test("a dive across the 180th meridian is short, and runs east to the right", () => {
  const ends = [179.999, -179.999].map((longitude) => ({ latitude: 60, longitude }));
  const { points, metresPerPx } = project(ends, FRAME);
  expect(points.map(({ x }) => Math.round(x))).toEqual([10, 210]);
  expect(200 * metresPerPx).toBeCloseTo(111.32);
});

test("north is at the top, and one position is in the middle", () => {
  const at = (...latitudes: number[]) =>
    project(
      latitudes.map((latitude) => ({ latitude, longitude: 5 })),
      FRAME,
    ).points.map(({ x, y }) => [Math.round(x), Math.round(y)]);
  expect(at(-11, -10)).toEqual([
    [110, 110],
    [110, 10],
  ]);
  expect(at(-11)).toEqual([[110, 60]]);
});

test("a scale bar has a round length", () => {
  expect([370, 1000, 99].map(roundLength)).toEqual([200, 1000, 50]);
});
