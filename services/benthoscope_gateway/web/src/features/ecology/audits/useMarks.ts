/** Adds, changes and removes the marks of one unit. */

import { nanoid } from "nanoid";
import { useState } from "react";
import { useWorkspace } from "../../../lib/api/workspace";
import { outbox, saved } from "../../../lib/outbox";
import { clamp, tenths } from "../../../lib/ui/numbers";
import { recordFinal } from "../../../lib/undo";
import type { Editor } from "../../annotations/editor";
import { circleOf, type Geometry, type Point, withCircle } from "../../annotations/geometry";
import { MIN_RADIUS } from "../../annotations/viewer/drawing/reshaping";
import { NEW_RADIUS } from "../../annotations/viewer/drawing/sizes";
import { useCurrentLabel } from "../../labels/labels";
import { applyChange, inverseOf, type MarkChange } from "./markChanges";
import type { Mark, Unit } from "./queries";
import { MARK_STEPS, MARKS, type MarkWrite } from "./writes";

export type Marks = ReturnType<typeof useMarks>;

/** A mark that is a circle has no geometry. */
export const reshaped = (mark: Mark, geometry: Geometry): Mark => ({
  ...mark,
  ...circleOf(geometry),
  geometry: geometry.shape === "circle" ? null : geometry,
});

/** Returns the stored marks with the `unsent` writes applied, and the functions that edit them. */
export function useMarks(editor: Editor, auditId: number, unit: Unit, unsent: MarkWrite[]) {
  const { volumeId } = useWorkspace();
  const marks = unsent.reduce(applyChange, unit.marks as Mark[]);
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
  function edit(change: MarkChange, what: string) {
    post(change);
    const undoing = { auditId, unitId: unit.id, ...inverseOf(change, marks), undoes: change };
    const image = { id: unit.image_id, filename: unit.filename };
    editor.record(MARK_STEPS, undoing, { what, image, position: unit.id });
  }
  function put(mark: Mark) {
    const isNew = !marks.some(({ key }) => key === mark.key);
    edit(
      { put: [inside(mark)], remove: [] },
      isNew ? "the new audit mark" : "your change to an audit mark",
    );
  }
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
    remove: () =>
      selected && edit({ put: [], remove: [selected.key] }, "your removal of an audit mark"),
    finish() {
      post({ put: [], remove: [] }, true);
      recordFinal(volumeId, "an audit’s “Done”", "Go back to that unit to correct its marks.");
      return saved();
    },
  };
}
