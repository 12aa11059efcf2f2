import { expect, test } from "vitest";
import { coverText, rangeText } from "./shares";

test("a tiny share reads as in the report, and never as nothing", () => {
  expect([0, 1e-15, 0.0001].map(coverText)).toEqual(["0.0%", "0.0%", "<0.1%"]);
  expect(rangeText({ low: 0.0001, high: 0.0002 })).toBe("0.0–<0.1");
});
