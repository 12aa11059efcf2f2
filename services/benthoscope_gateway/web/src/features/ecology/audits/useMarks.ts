/** Adding, changing and removing the marks of one unit. */

import { useState } from "react";
import { clamp, tenths } from "../../../lib/ui/numbers";
import { MIN_RADIUS, NEW_RADIUS } from "../../annotations/viewer/useCircles";
import type { Point } from "../../annotations/viewer/Viewport";
import { useCurrentLabel } from "../../labels/labels";
import { type Draft, marksSaved, saveMarks } from "./drafts";
import type { Mark, Unit } from "./queries";

export type Marks = ReturnType<typeof useMarks>;

export function useMarks(auditId: number, unit: Unit, draft?: Draft) {
  const { marks } = draft ?? unit;
  const [history, setHistory] = useState<Mark[][]>([]);
  const [selected, select] = useState<number>();
  const { left, top, right, bottom } = unit.tile;

  const inside = ({ x, y, r, label_id }: Mark): Mark => ({
    x: tenths(clamp(x, left, right)),
    y: tenths(clamp(y, top, bottom)),
    r: tenths(clamp(r, MIN_RADIUS, Math.max(unit.image_width, unit.image_height))),
    label_id,
  });
  function change(next: Mark[]) {
    setHistory([...history, marks]);
    saveMarks(auditId, unit, next);
    select(undefined);
  }
  function replace(index: number, mark: Mark) {
    change(marks.map((each, at) => (at === index ? inside(mark) : each)));
  }
  const isTaken = (found: Mark) => marks.some(({ x, y }) => x === found.x && y === found.y);
  return {
    marks,
    selected,
    select,
    replace,
    isFinishing: !unit.is_done && !!draft?.is_done,
    unmarked: unit.unmarked?.map(inside).filter((found) => !isTaken(found)) ?? [],
    newAt: (centre: Point, r = marks.at(-1)?.r ?? NEW_RADIUS): Mark => ({
      ...centre,
      r,
      label_id: useCurrentLabel.getState().id,
    }),
    add: (mark: Mark) => change([...marks, inside(mark)]),
    label(label_id: number | null) {
      const mark = selected !== undefined && marks[selected];
      if (mark) replace(selected, { ...mark, label_id });
    },
    remove: () => change(marks.filter((_, index) => index !== selected)),
    undo() {
      const earlier = history.at(-1);
      if (!earlier) return;
      setHistory(history.slice(0, -1));
      saveMarks(auditId, unit, earlier);
      select(undefined);
    },
    finish() {
      saveMarks(auditId, unit, marks, true);
      return marksSaved();
    },
  };
}
