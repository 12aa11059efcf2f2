import { expect, test } from "vitest";
import type { Schemas } from "../../lib/api/client";
import { shapesAt, shapesFromOthers } from "./gliding";
import { clockText, itemAt, itemBeside, nearest } from "./times";

type Sighting = Schemas["Sighting"];

type Frames = Schemas["SceneFrame"][];

const sighting = (region_id: number, x: number, more: Partial<Sighting> = {}) =>
  ({
    region_id,
    status: "accepted",
    circle: [x, 50, 10],
    geometry: { shape: "line", points: [x - 10, 50, x + 10, 50] },
    ...more,
  }) as Sighting;
/** Its id is its time. */
const frame = (seconds: number, ...sightings: Sighting[]) =>
  ({ image_id: seconds, image_width: 400, image_height: 100, seconds, sightings }) as Frames[0];
const shift = (x: number) => [1, 0, x, 0, 1, 0, 0, 0, 1];
/** The seabed halts until 9 s, and then moves right by 100 px a second. */
const HALT = {
  frames: [2, 3, 4, 10].map((image_id) => ({ image_id, matrix: shift(image_id > 9 ? -100 : 0) })),
  pictures: [0, 9, 13].map((seconds) => ({ seconds, matrix: shift(seconds > 9 ? 400 : 0) })),
};
const xs = (frames: Frames, views: typeof HALT | undefined, ...times: number[]) =>
  times.map((seconds) => shapesAt(frames, views, seconds).map(({ circle }) => circle.x));
const track = { track: "a" };

test("an animal stays with the seabed through a halt, and is drawn once while in view", () => {
  const frames = [frame(2, sighting(1, 100, track)), frame(10, sighting(2, 200, track))];
  expect(xs(frames, HALT, 1, 6, 9.5, 10, 11)).toEqual([[100], [100], [150], [200], [300]]);
  expect(xs([frame(2, sighting(1, 100))], HALT, 11, 13)).toEqual([[300], []]);
  expect(shapesAt(frames, HALT, 9.5)[0]?.geometry.points).toEqual([140, 50, 160, 50]);
});

test("a swimmer goes its own way, and leaves no shape on the seabed", () => {
  const frames = [frame(2, sighting(1, 100, track)), frame(4, sighting(2, 200, track))];
  expect(xs(frames, HALT, 1, 3, 4.2, 6)).toEqual([[], [150], [200], []]);
});

test("where the seabed is lost, a shape follows its track or shows only near its frame", () => {
  const first = frame(2, sighting(1, 100, track), sighting(3, 300));
  const times = [2.25, 3];
  expect(xs([first, frame(4, sighting(2, 200, track))], undefined, ...times)).toEqual([
    [112.5, 300],
    [150],
  ]);
  expect(xs([first, frame(60, sighting(2, 200, track))], undefined, 30)).toEqual([[]]);
});

test("a frame shows what is marked only on others, and their guesses unless it has its own", () => {
  const guess = (id: number) => sighting(id, 50, { status: "unreviewed" });
  const first = frame(2, sighting(1, 100, track), sighting(2, 300), guess(3));
  const ids = (...own: Sighting[]) =>
    shapesFromOthers([first, frame(3), frame(4, ...own)], HALT, 4).map(
      ({ sighting }) => sighting.region_id,
    );
  expect(ids()).toEqual([1, 2, 3]);
  expect(ids(sighting(4, 100, track), guess(5))).toEqual([2]);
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
