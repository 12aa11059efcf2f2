import { expect, test } from "vitest";
import type { Schemas } from "../../lib/api/client";
import { shapesAt } from "./gliding";
import { clockText, itemAt, itemBeside, nearest } from "./times";

type Sighting = Schemas["Sighting"];

const sighting = (region_id: number, x: number, more: Partial<Sighting> = {}) =>
  ({
    region_id,
    circle: [x, 50, 10],
    geometry: { shape: "line", points: [x - 10, 50, x + 10, 50] },
    ...more,
  }) as Sighting;
const frame = (seconds: number, ...sightings: Sighting[]) =>
  ({ seconds, sightings }) as Schemas["SceneFrame"];
const xs = (frames: Schemas["SceneFrame"][], seconds: number) =>
  shapesAt(frames, seconds).map(({ circle }) => circle.x);

test("an animal follows its track, and is drawn once", () => {
  const first = sighting(1, 100, { next_region_id: 2, circle_after: [0, 0, 10] });
  const frames = [frame(2, first), frame(4, sighting(2, 200, { circle_before: [0, 0, 10] }))];
  expect([2, 2.5, 3.5, 4].map((seconds) => xs(frames, seconds))).toEqual([
    [100],
    [125],
    [175],
    [200],
  ]);
  expect(shapesAt(frames, 2.5)[0]?.geometry.points).toEqual([115, 50, 135, 50]);
});

test("a single sighting moves with the seabed, or shows only near its frame", () => {
  const moving = sighting(1, 100, { circle_before: [40, 50, 10], circle_after: [160, 50, 10] });
  const frames = [frame(0), frame(2, moving, sighting(2, 300)), frame(4)];
  expect([1, 2, 3].map((seconds) => xs(frames, seconds))).toEqual([[70], [100, 300], [130]]);
  const acrossAHalt = [frame(2, moving), frame(60)];
  expect([2.2, 30].map((seconds) => xs(acrossAHalt, seconds))).toEqual([[100], []]);
});

test("times are found to the millisecond, and never shown ahead", () => {
  const frames = [frame(1), frame(1.017), frame(3)];
  expect([1.0005, 1.01].map((seconds) => itemAt(frames, seconds)?.seconds)).toEqual([1, undefined]);
  expect([1, -1].map((by) => itemBeside(frames, 1.017, by)?.seconds)).toEqual([3, 1]);
  expect([0, 2.5].map((seconds) => nearest(frames, seconds)?.seconds)).toEqual([1, 3]);
  expect([clockText(59.999, 2), clockText(3723.3, 1), clockText(0.29, 2)]).toEqual([
    "0:59.99",
    "1:02:03.3",
    "0:00.29",
  ]);
});
