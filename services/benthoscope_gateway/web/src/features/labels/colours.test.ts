import { expect, test } from "vitest";
import { assignColours, PALETTE } from "./colours";

const labels = Array.from({ length: 200 }, (_, at) => ({ id: at + 1, colour: null, synonyms: [] }));

test("nine labels with keys have nine colours, wherever they stand in the tree", () => {
  const keyed = Array.from({ length: 9 }, (_, at) => 1 + at * PALETTE.length);
  const colours = assignColours(labels, keyed);
  expect(new Set(keyed.map((id) => colours.get(id))).size).toBe(9);
});

test("a chosen colour holds, also for a synonym, and the others keep away from it", () => {
  const chosen = { id: 300, colour: "e69f05", synonyms: [{ id: 301, name: "old" }] };
  const colours = assignColours([...labels, chosen], [1, 300]);
  expect([colours.get(300), colours.get(301)]).toEqual(["#e69f05", "#e69f05"]);
  expect(colours.get(1)).toBe(PALETTE[1]);
});

test("deleting a label leaves the colours of the others", () => {
  const before = assignColours(labels, [2, 3]);
  before.delete(1);
  expect(assignColours(labels.slice(1), [2, 3])).toEqual(before);
});
