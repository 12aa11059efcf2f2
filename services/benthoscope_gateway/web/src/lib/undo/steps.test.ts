import { expect, test } from "vitest";
import { MAX_CHARACTERS, MAX_STEPS_A_VOLUME, Steps } from "./steps";

/** Its items are its only enumerable members, as in a browser. */
function storageOf(room = Number.POSITIVE_INFINITY): Storage {
  const items: Storage = Object.create({
    getItem: (key: string) => items[key] ?? null,
    removeItem: (key: string) => delete items[key],
    setItem(key: string, text: string) {
      if (Object.values(items).join("").length + text.length > room) throw new Error("It is full");
      items[key] = text;
    },
  });
  return items;
}

const step = (what: string, size = 0) => ({ kind: "test", what, data: "x".repeat(size) });

function drained(steps: Steps, volumeId?: number): string[] {
  const last = steps.pop(volumeId);
  return last ? [last.step.what, ...drained(steps, volumeId)] : [];
}

test("each user and volume has a history of its own, which a new page finds", () => {
  const storage = storageOf();
  const before = new Steps(storage, "ann/");
  before.push([1], step("a"));
  before.push([11], step("b"));
  before.push([1], step("c"));
  expect(drained(new Steps(storage, "bo/"), 1)).toEqual([]);
  expect(drained(new Steps(storage, "ann/"), 1)).toEqual(["c", "a"]);
  expect(drained(new Steps(storage, "ann/"), 11)).toEqual(["b"]);
});

test("a step across volumes is in the history of each, and is taken back once", () => {
  const steps = new Steps(storageOf(), "ann/");
  steps.push([1], step("a"));
  steps.push([1, 2], step("both"));
  steps.push([12], step("b"));
  expect(drained(steps, 2)).toEqual(["both"]);
  expect(drained(steps)).toEqual(["b", "a"]);
});

test("the oldest steps give way, by number and by size", () => {
  const steps = new Steps(storageOf(), "ann/");
  for (let n = 0; n <= MAX_STEPS_A_VOLUME; n++) steps.push([1], step(`${n}`));
  expect(drained(steps, 1).at(-1)).toBe("1");
  for (const what of "abc") steps.push([1], step(what, 0.4 * MAX_CHARACTERS));
  expect(drained(steps, 1)).toEqual(["c", "b"]);
});

test("no older step passes for one that could not be stored", () => {
  const steps = new Steps(storageOf(500), "ann/");
  steps.push([1], step("small"));
  steps.push([1], step("large", 600));
  expect(drained(steps, 1)).toEqual([]);
});

test("a step whose undo failed returns to its place", () => {
  const steps = new Steps(storageOf(), "ann/");
  steps.push([1], step("failed"));
  const last = steps.pop(1);
  steps.push([1], step("later"));
  if (last) steps.restore(last.key, last.step);
  expect(drained(steps, 1)).toEqual(["later", "failed"]);
});
