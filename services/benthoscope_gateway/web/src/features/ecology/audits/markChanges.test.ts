import { expect, test } from "vitest";
import { applyChange, inverseOf, withoutReplaced } from "./markChanges";

const mark = (key: string, x = 0) => ({ key, x, y: 0, r: 5 });

test("an undo takes back her change, and keeps a colleague's new mark", () => {
  const before = [mark("moved"), mark("removed")];
  const change = { put: [mark("moved", 9), mark("added")], remove: ["removed"] };
  const after = applyChange(before, change);
  expect(after).toEqual([mark("moved", 9), mark("added")]);
  const undone = applyChange([...after, mark("theirs")], inverseOf(change, before));
  expect(undone).toEqual([mark("moved"), mark("theirs"), mark("removed")]);
});

test("a newer change replaces an older one for the same marks only", () => {
  const older = { put: [mark("a"), mark("b")], remove: ["c", "d"] };
  const newer = { put: [mark("c")], remove: ["a"] };
  expect(withoutReplaced(older, newer)).toEqual({ put: [mark("b")], remove: ["d"] });
});
