import { expect, test } from "vitest";
import { breaksOf, classOf, coloursOf } from "./classes";
import { columnsOf } from "./columns";
import { dotsOf } from "./dots";
import { graticuleOf } from "./graticule";
import { HEIGHT_PX, placer } from "./placing";
import { latitudeOf, metresAUnit, positionOf, positionText, projected, yOf } from "./projection";
import { Mark, type Reading, readingOf, readingsOf } from "./readings";
import { onScreen, readView, viewOfAll, viewText } from "./views";

const SIZE = { width: 1000, height: 600 };
const at = (latitude: number, longitude: number) => ({ latitude, longitude, startsLine: false });

test.each([
  // The lengths of a degree of latitude and of longitude on the WGS 84 ellipsoid.
  [0, 110_574, 111_319],
  [-45, 111_132, 78_847],
  [75, 111_618, 28_902],
])("at %d degrees the scale is true in both directions", (latitude, northM, eastM) => {
  const metres = metresAUnit(yOf(latitude));
  expect(1000 * (yOf(latitude - 0.0005) - yOf(latitude + 0.0005)) * metres).toBeCloseTo(
    northM,
    -0.3,
  );
  expect(metres).toBeCloseTo(eastM, -0.3);
  expect(latitudeOf(yOf(latitude))).toBeCloseTo(latitude, 10);
});

test("a dive across the 180th meridian is short, and runs east to the right", () => {
  const places = projected([at(60, 179.999), at(60, -179.999)]);
  const view = viewOfAll(places, SIZE);
  expect(places.map((each) => Math.round(onScreen(each, view, SIZE).x))).toEqual([100, 900]);
  expect((800 * metresAUnit(view.y)) / view.scale).toBeCloseTo(111.6, 1);
  expect(graticuleOf(view, SIZE).meridians.map(({ text }) => text)).toEqual([
    "179.9990° E",
    "179.9995° E",
    "180.0000°",
    "179.9995° W",
    "179.9990° W",
  ]);
  expect(projected([at(0, -1), at(0, 1)]).map(({ x }) => x)).toEqual([-1, 1]);
});

test.each([-90, -11, 90])("one position at %d degrees is in the middle", (latitude) => {
  const view = viewOfAll(projected([at(latitude, -5)]), SIZE);
  expect(view.scale).toBeGreaterThan(0);
  expect(positionOf(view).latitude).toBeCloseTo(latitude, 4);
});

test("the address keeps a view, and nonsense in it is passed over", () => {
  const view = readView(viewText({ x: -7.25, y: yOf(-54.5), scale: 3e6 }));
  expect(view && positionText(positionOf(view))).toBe("54.50000° S, 7.25000° W");
  expect(view?.scale).toBeCloseTo(3e6, -1);
  for (const text of [null, "", "1_2", "a_b_c", "1_2_0", "1_2_-3"]) {
    expect(readView(text)).toBeUndefined();
  }
});

test("an image has a zero only if it was searched for that taxon", () => {
  const volume = {
    volume_id: 1,
    image_ids: [11, 12, 13, 14, 15, 16],
    bases: [
      { state: "known" as const, unsearched: [] },
      { state: "known" as const, unsearched: ["7"] },
      { state: "unusable" as const, unsearched: [] },
    ],
    basis_indices: [0, 0, 1, 1, 2, 0],
    areas_m2: [2, 2, 2, 2, null, null],
    values: { 7: { indices: [0, 3, 5], values: [4, 1, 1] } },
    no_density: null,
    doubts: {},
    notes: [],
  };
  const marks = (key: string, measure: "count" | "density") =>
    [...readingsOf([volume], key, measure).values()].map(({ mark }) => mark);
  const { some, none, unreviewed, seen, noFigure } = Mark;
  expect(marks("7", "density")).toEqual([some, none, unreviewed, seen, noFigure, noFigure]);
  expect(marks("7", "count")).toEqual([some, none, unreviewed, seen, noFigure, some]);
  expect(marks("8", "count")).toEqual([none, none, none, none, noFigure, none]);
});

test("a dot has the joint density of its reviewed images, and stands for the richest", () => {
  const places = projected([at(5, 5), at(5, 5), at(5, 5), at(5, 5), at(6, 6)]);
  const readings = [
    readingOf("known", 0, 9),
    readingOf("known", 5, 1),
    readingOf("unreviewed", 30, 1),
    readingOf("known", 1, 2),
    readingOf("unreviewed", 0, 1),
  ];
  const dots = dotsOf(
    { columns: columnsOf(places, readings), view: viewOfAll(places, SIZE), size: SIZE },
    8,
  );
  expect(dots).toMatchObject([
    { images: 4, known: 3, amount: 6, extent: 12, index: 1 },
    { images: 1, known: 0, index: 4 },
  ]);
});

test("at any zoom, each image in view is in one dot", () => {
  const places = projected(
    Array.from({ length: 5000 }, (_, n) => at(-60 + Math.sin(n) / 99, -170 + Math.cos(n * n) / 99)),
  );
  const readings = places.map((_, n) => readingOf("known", n % 3, 1));
  const whole = viewOfAll(places, SIZE);
  for (const factor of [1, 0.77, 0.1, 1e-4]) {
    const view = { ...whole, scale: factor * whole.scale };
    const dots = dotsOf({ columns: columnsOf(places, readings), view, size: SIZE }, 8);
    expect(dots.reduce((sum, { images }) => sum + images, 0)).toBe(5000);
    expect(dots.reduce((sum, { amount }) => sum + amount, 0)).toBe(4999);
  }
});

test("the classes reach from a rare taxon's overall figure to that of single images", () => {
  const counts = (...amounts: number[]): Reading[] => amounts.map((n) => readingOf("known", n, 1));
  const breaks = breaksOf(counts(1, ...Array(49).fill(0)));
  expect(breaks).toEqual([0.01, 0.03, 0.1, 0.3, 1]);
  expect([0.005, 0.02, 0.3, 1].map((value) => classOf(value, breaks))).toEqual([0, 1, 4, 5]);
  expect(new Set(coloursOf(breaks)).size).toBe(6);
  expect(breaksOf(counts(0, 0))).toEqual([]);
});

test("a name keeps clear of another dive's dots, and of its name", () => {
  const dots = Array.from({ length: 30 }, (_, step) => ({ x: 350 + 10 * step, y: 280 }));
  const place = placer(dots, SIZE);
  const boxes = [1, 2].flatMap(() => place({ x: 500, y: 300 }, 120) ?? []);
  expect(new Set(boxes.map(({ left }) => left)).size).toBe(2);
  for (const { top } of boxes) expect(280 < top || 280 > top + HEIGHT_PX).toBe(true);
});
