/** Adds, changes and removes the marks of one unit. */

import { nanoid } from "nanoid";
import { useState } from "react";
import { outbox, saved } from "../../../lib/outbox";
import { clamp, tenths } from "../../../lib/ui/numbers";
import { withCircle } from "../../annotations/geometry";
import { MIN_RADIUS, NEW_RADIUS } from "../../annotations/viewer/useCircles";
import type { Point } from "../../annotations/viewer/Viewport";
import { useCurrentLabel } from "../../labels/labels";
import { applyChange, inverseOf, type MarkChange } from "./markChanges";
import type { Mark, Unit } from "./queries";
import { MARKS, type MarkWrite } from "./writes";

export type Marks = ReturnType<typeof useMarks>;

/** Returns the stored marks with the `unsent` writes applied, and the functions that edit them. */
export function useMarks(auditId: number, unit: Unit, unsent: MarkWrite[]) {
  const marks = unsent.reduce(applyChange, unit.marks as Mark[]);
  const [undoSteps, setUndoSteps] = useState<MarkChange[]>([]);
  const [selectedKey, select] = useState<string>();
  const selected = marks.find(({ key }) => key === selectedKey);
  const { left, top, right, bottom } = unit.tile;

  function inside<T extends Omit<Mark, "key">>(mark: T): T {
    return withCircle(mark, {
      x: tenths(clamp(mark.x, left, right)),
      y: tenths(clamp(mark.y, top, bottom)),
      r: tenths(clamp(mark.r, MIN_RADIUS, Math.max(unit.image_width, unit.image_height))),
    });
  }
  function post(change: MarkChange, is_done = false) {
    outbox().post(MARKS, { auditId, unitId: unit.id, ...change, is_done, change_key: nanoid() });
    select(undefined);
  }
  function edit(change: MarkChange) {
    post(change);
    setUndoSteps([...undoSteps, inverseOf(change, marks)]);
  }
  const put = (mark: Mark) => edit({ put: [inside(mark)], remove: [] });
  const isMarked = (found: Point) => marks.some(({ x, y }) => x === found.x && y === found.y);
  return {
    marks,
    selected,
    select,
    put,
    isFinishing: !unit.is_done && unsent.some(({ is_done }) => is_done),
    unmarked: unit.unmarked?.map(inside).filter((found) => !isMarked(found)) ?? [],
    newAt: (centre: Point, r = marks.at(-1)?.r ?? NEW_RADIUS): Mark => ({
      ...centre,
      r,
      key: nanoid(),
      label_id: useCurrentLabel.getState().id,
    }),
    label: (label_id: number | null) => selected && put({ ...selected, label_id }),
    remove: () => selected && edit({ put: [], remove: [selected.key] }),
    undo() {
      const step = undoSteps.at(-1);
      if (!step) return;
      post(step);
      setUndoSteps(undoSteps.slice(0, -1));
    },
    finish() {
      post({ put: [], remove: [] }, true);
      return saved();
    },
  };
}
