import { nanoid } from "nanoid";
import { type PointerEvent, useRef, useState } from "react";
import { cx } from "../../../lib/ui/styles";
import { withCircle } from "../../annotations/geometry";
import { Ring } from "../../annotations/viewer/Ring";
import { followDrag, pointOf } from "../../annotations/viewer/Rings";
import type { Point } from "../../annotations/viewer/Viewport";
import viewportStyles from "../../annotations/viewer/Viewport.module.css";
import { useReviewTree } from "../../labels/levels";
import styles from "./MarkLayer.module.css";
import { applyChange } from "./markChanges";
import type { Mark, Unit } from "./queries";
import type { Marks } from "./useMarks";

type Props = { unit: Unit; marking: Marks; scale: number };

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Draws the marks of a unit, and dims the image outside it. */
export function MarkLayer({ unit, marking, scale }: Props) {
  const tree = useReviewTree();
  const [held, setHeld] = useState<Mark>();
  const { left, top, right, bottom } = unit.tile;

  // A reply may come during a drag, and the undo step must be made from the marks as they are then.
  const latest = useRef(marking);
  latest.current = marking;
  function hold(
    event: PointerEvent<SVGElement>,
    dragged: (from: Point, to: Point) => Mark,
    clicked?: Mark,
  ) {
    let last = clicked;
    followDrag(
      event,
      (from, to) => {
        last = dragged(from, to);
        setHeld(last);
      },
      () => {
        if (last) latest.current.put(last);
        if (last && !clicked) latest.current.select(last.key);
        setHeld(undefined);
      },
    );
  }
  function ring(mark: Omit<Mark, "key">, status: "accepted" | "unreviewed") {
    const label_ids = tree.allAtLevel(mark.label_id ? [mark.label_id] : []);
    const region = { ...mark, status, label_ids, outline: null };
    return { region, scale, caption: tree.caption(label_ids) };
  }
  const shown = applyChange(marking.marks, { put: held ? [held] : [], remove: [] });
  return (
    <g>
      <path
        className={styles.outside}
        d={`M0 0H${unit.image_width}V${unit.image_height}H0Z M${left} ${top}H${right}V${bottom}H${left}Z`}
      />
      <rect
        className={cx(viewportStyles.drawing, viewportStyles.grabs)}
        x={left}
        y={top}
        width={right - left}
        height={bottom - top}
        onPointerDown={(event) => {
          if (event.shiftKey) return;
          const clicked = marking.newAt(pointOf(event));
          hold(event, (from, to) => ({ ...clicked, ...from, r: distance(from, to) }), clicked);
        }}
      />
      {shown
        .toSorted((a, b) => b.r - a.r)
        .map((mark) => (
          <Ring
            key={mark.key}
            {...ring(mark, "accepted")}
            selected={mark.key === marking.selected?.key}
            onGrab={(event, part) => {
              marking.select(mark.key);
              hold(event, (from, to) =>
                part === "body"
                  ? withCircle(mark, {
                      x: mark.x + to.x - from.x,
                      y: mark.y + to.y - from.y,
                      r: mark.r,
                    })
                  : withCircle(mark, { ...mark, r: distance(mark, to) }),
              );
            }}
          />
        ))}
      <g className={styles.unmarked}>
        {marking.unmarked.map((found) => (
          <Ring
            key={`${found.x} ${found.y} ${found.r}`}
            {...ring(found, "unreviewed")}
            onGrab={({ button }) => button || marking.put({ ...found, key: nanoid() })}
          />
        ))}
      </g>
    </g>
  );
}
