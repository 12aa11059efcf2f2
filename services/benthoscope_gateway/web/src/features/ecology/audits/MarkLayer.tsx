import { type PointerEvent, useRef, useState } from "react";
import { Ring } from "../../annotations/viewer/Ring";
import { followDrag, pointOf } from "../../annotations/viewer/Rings";
import type { Point } from "../../annotations/viewer/Viewport";
import { useReviewTree } from "../../labels/levels";
import type { Mark, Unit } from "./queries";
import type { Marks } from "./useMarks";

type Props = { unit: Unit; marking: Marks; scale: number };
/** A mark under the hand. Without an index it is a new one. */
type Held = { mark: Mark; index?: number };

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);

/** Her marks on a unit, with the image dimmed outside it. */
export function MarkLayer({ unit, marking, scale }: Props) {
  const tree = useReviewTree();
  const [held, setHeld] = useState<Held>();
  const { left, top, right, bottom } = unit.tile;

  // A reply may come during a drag, and what is dropped must build on its revision.
  const latest = useRef(marking);
  latest.current = marking;
  function drop({ mark, index }: Held) {
    if (index === undefined) return latest.current.add(mark);
    latest.current.replace(index, mark);
    latest.current.select(index);
  }
  function hold(
    event: PointerEvent<SVGElement>,
    dragged: (from: Point, to: Point) => Held,
    clicked?: Held,
  ) {
    let last = clicked;
    followDrag(
      event,
      (from, to) => {
        last = dragged(from, to);
        setHeld(last);
      },
      () => {
        if (last) drop(last);
        setHeld(undefined);
      },
    );
  }
  function ring(mark: Mark, status: "accepted" | "unreviewed") {
    const label_ids = tree.allAtLevel(mark.label_id ? [mark.label_id] : []);
    const region = { ...mark, status, label_ids, outline: null };
    return { region, scale, caption: tree.caption(label_ids) };
  }
  const shown = marking.marks.map((mark, index) =>
    index === held?.index ? held : { mark, index },
  );
  return (
    <g>
      <path
        className="outside"
        d={`M0 0H${unit.image_width}V${unit.image_height}H0Z M${left} ${top}H${right}V${bottom}H${left}Z`}
      />
      <rect
        className="drawing grabs"
        x={left}
        y={top}
        width={right - left}
        height={bottom - top}
        onPointerDown={(event) => {
          if (event.shiftKey) return;
          const clicked = { mark: marking.newAt(pointOf(event)) };
          hold(event, (from, to) => ({ mark: marking.newAt(from, distance(from, to)) }), clicked);
        }}
      />
      {shown
        .toSorted((a, b) => b.mark.r - a.mark.r)
        .map(({ mark, index }) => (
          <Ring
            key={index}
            {...ring(mark, "accepted")}
            selected={index === marking.selected}
            onGrab={(event, part) => {
              marking.select(index);
              hold(event, (from, to) => ({
                index,
                mark:
                  part === "body"
                    ? { ...mark, x: mark.x + to.x - from.x, y: mark.y + to.y - from.y }
                    : { ...mark, r: distance(mark, to) },
              }));
            }}
          />
        ))}
      <g className="unmarked">
        {marking.unmarked.map((found) => (
          <Ring
            key={`${found.x} ${found.y} ${found.r}`}
            {...ring(found, "unreviewed")}
            onGrab={({ button }) => button || marking.add(found)}
          />
        ))}
      </g>
      {held && held.index === undefined && <Ring {...ring(held.mark, "accepted")} />}
    </g>
  );
}
