import { expect, test } from "vitest";
import { keysAtLevel, withKey, withNewcomers } from "./keyOrder";

const all = new Set(Array.from({ length: 30 }, (_, at) => at + 1));

test("the most used labels get the keys, and keep them when others overtake them", () => {
  const keys = withNewcomers([], [20, 19, 18, 17, 16, 15, 14, 13, 12, 11], all);
  expect(keys).toEqual([12, 13, 14, 15, 16, 17, 18, 19, 20]);
  expect(withNewcomers(keys, [1, 2, 3, 20], all)).toEqual(keys);
});

test("a deleted label frees its key, and no other key moves", () => {
  const keys = withNewcomers([7, 99, 5], [5, 7], all);
  expect(keys.slice(0, 4)).toEqual([7, null, 5, null]);
  expect(withNewcomers(keys, [3], all).slice(0, 4)).toEqual([7, 3, 5, null]);
});

test("a key follows its label to a coarser level, and passes to no other", () => {
  const coarser = (id: number) => (id <= 2 ? 20 : id);
  expect(keysAtLevel([1, 2, 3, null], coarser)).toEqual([20, null, 3, null]);
  expect(keysAtLevel([1, 2, 3, 20], coarser)).toEqual([null, null, 3, 20]);
});

test("two labels swap their keys", () => {
  expect(withKey([7, 3, 5], 5, 1)).toEqual([5, 3, 7]);
  expect(withKey([7, 3, 5], 8, 2)).toEqual([7, 8, 5]);
});
