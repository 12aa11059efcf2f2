import { expect, test } from "vitest";
import { withCircle } from "./geometry";

test("a polygon that is moved and resized stays a polygon", () => {
  const points = [8, 10, 12, 10, 10, 12];
  const region = {
    x: 10,
    y: 10,
    r: 2,
    outline: points,
    geometry: { shape: "polygon" as const, points },
  };
  const moved = [26, 50, 34, 50, 30, 54];
  expect(withCircle(region, { x: 30, y: 50, r: 4 })).toEqual({
    x: 30,
    y: 50,
    r: 4,
    outline: moved,
    geometry: { shape: "polygon", points: moved },
  });
});

test("a point stays a point when it is moved or resized", () => {
  const region = { x: 1, y: 2, r: 5, geometry: { shape: "point" as const, points: [1, 2] } };
  expect(withCircle(region, { x: 3, y: 4, r: 5 }).geometry).toEqual({
    shape: "point",
    points: [3, 4],
  });
  expect(withCircle(region, { x: 3, y: 4, r: 6 }).geometry).toEqual({
    shape: "point",
    points: [3, 4],
  });
});
