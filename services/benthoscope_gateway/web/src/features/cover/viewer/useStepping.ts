import { type RefObject, useRef, useState } from "react";
import { notify } from "../../../lib/ui/notices";
import type { ViewControl } from "../../annotations/viewer/Viewport";
import { DOUBLE_TAP_MS } from "../../review/grid/TileGrid";
import { refOf, type SamplePoint } from "../answerWrites";

/** Which point is in hand, and whether she can have seen it. */
export function useStepping(
  points: SamplePoint[],
  first: SamplePoint | undefined,
  view: RefObject<ViewControl | null>,
  isWhole: boolean,
) {
  const [ref, setRef] = useState(first && refOf(first));
  const steppedAt = useRef(performance.now());
  const at = points.findIndex((point) => refOf(point) === ref);

  function goTo(point: SamplePoint) {
    setRef(refOf(point));
    steppedAt.current = performance.now();
    isWhole ? view.current?.reveal(point) : view.current?.centreOn(point);
  }
  return {
    selected: points[at],
    /** The other points, in the order in which they follow the selected one. */
    following: [...points.slice(at + 1), ...points.slice(0, Math.max(at, 0))],
    /** Takes a point that she has clicked, so the view stays as it is. */
    select(point?: SamplePoint) {
      setRef(point && refOf(point));
      steppedAt.current = 0;
    },
    goTo,
    step(by: number) {
      const next = points.at((Math.max(at, by > 0 ? -1 : 0) + by) % points.length);
      if (next) goTo(next);
    },
    /** A key that comes too soon, or while the point is out of sight, must not label it. */
    isSeen(point: SamplePoint): boolean {
      if (!view.current?.isDrawn()) return false;
      if (view.current.reveal(point)) return performance.now() - steppedAt.current > DOUBLE_TAP_MS;
      steppedAt.current = performance.now();
      notify("The point was out of sight, so it has not been labelled. Here it is.");
      return false;
    },
  };
}
