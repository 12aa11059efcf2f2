import { expect, test } from "vitest";
import type { Geometry } from "../../geometry";
import { agreedRadius } from "./sizes";

const shapes = (shape: Geometry["shape"], ...radii: number[]) =>
  radii.map((r) => ({ r, geometry: { shape, points: [] } }));

test("only five or more shapes of like size give a rough size", () => {
  expect(agreedRadius(shapes("circle", 90, 20, 22, 24, 10))).toBe(22);
  expect(agreedRadius(shapes("circle", 10, 12, 20, 60, 70))).toBeUndefined();
  expect(
    agreedRadius([...shapes("circle", 20, 20, 20, 20), ...shapes("line", 20)]),
  ).toBeUndefined();
});
