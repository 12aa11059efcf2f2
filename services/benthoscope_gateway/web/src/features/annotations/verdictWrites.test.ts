import { expect, test } from "vitest";
import { mergeVerdicts, withoutReplaced } from "./verdictWrites";

const onRegions = (ids: number[], job_id = 1) => ({
  batch: {
    job_id,
    verdicts: ids.map((region_id) => ({
      key: `${region_id}`,
      region_id,
      decision: "accept" as const,
    })),
  },
});

test("batches are merged only within one job and the server's limit", () => {
  expect(mergeVerdicts(onRegions([1]), onRegions([2]))).toEqual(onRegions([1, 2]));
  expect(mergeVerdicts(onRegions([1]), onRegions([2], 9))).toBeUndefined();
  expect(mergeVerdicts(onRegions(Array(1000).fill(1)), onRegions([2]))).toBeUndefined();
});

test("a newer verdict replaces the refused ones on its region", () => {
  expect(withoutReplaced(onRegions([1, 2, 1]), onRegions([1]))).toEqual(onRegions([2]));
  expect(withoutReplaced(onRegions([1]), onRegions([1]))).toBeUndefined();
});

test("a drawn region is the same region before and after it gets its id", () => {
  const refused = {
    batch: { verdicts: [{ key: "a", region_key: "drawn", decision: "reject" as const }] },
  };
  expect(withoutReplaced(refused, onRegions([5]))).toEqual(refused);
  expect(withoutReplaced(refused, { ...onRegions([5]), regionKeys: ["drawn"] })).toBeUndefined();
});
