import { pointer } from "d3-selection";
import type { PointerEvent } from "react";
import { useReviewTree } from "../../labels/levels";
import type { Region } from "../regions";
import { Ring } from "./Ring";
import type { Circles } from "./useCircles";
import type { Point, Sees } from "./Viewport";

// More than these make panning a mosaic slow, and cannot be told apart anyway.
const MOST_DRAWN = 1500;
const SLOP_PX = 3;
const WORDS = {
  unreviewed: "",
  accepted: "✓",
  rejected: "✕",
  unsure: "? unsure",
  disputed: "! disputed",
  merged: "merged",
};

/** Returns the position of an event on a shape, in the image's pixels. */
export function pointOf(event: PointerEvent<SVGElement>): Point {
  const [x, y] = pointer(event.nativeEvent, event.currentTarget.parentNode);
  return { x, y };
}

/** Follows a drag that began on a shape, in the image's pixels. A mere click is no drag. */
export function followDrag(
  start: PointerEvent<SVGElement>,
  onMove: (from: Point, to: Point) => void,
  onEnd: () => void,
): void {
  if (start.button) return;
  const layer = start.currentTarget.parentNode;
  const pointIn = (event: globalThis.PointerEvent): Point => {
    const [x, y] = pointer(event, layer);
    return { x, y };
  };
  const from = pointOf(start);
  const listening = new AbortController();
  let dragging = false;
  const move = (event: globalThis.PointerEvent) => {
    dragging ||= Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > SLOP_PX;
    if (dragging) onMove(from, pointIn(event));
  };
  const end = () => {
    listening.abort();
    onEnd();
  };
  addEventListener("pointermove", move, listening);
  addEventListener("pointerup", end, listening);
  addEventListener("pointercancel", end, listening);
}

type Props = { regions: Region[]; circles: Circles; scale: number; sees: Sees; outlined: boolean };

/** Circles that can be selected, moved and resized. */
export function Rings({ regions, circles, scale, sees, outlined }: Props) {
  const tree = useReviewTree();

  function grab(region: Region, event: PointerEvent<SVGElement>, part: "body" | "handle") {
    const { x, y, r } = region;
    circles.select(region.ref);
    followDrag(
      event,
      (from, to) =>
        circles.drag(
          region.ref,
          part === "body"
            ? { x: x + to.x - from.x, y: y + to.y - from.y, r }
            : { x, y, r: Math.hypot(to.x - x, to.y - y) },
        ),
      circles.commit,
    );
  }
  const rank = ({ ref, status }: Region) =>
    ref === circles.selected?.ref ? 0 : status === "unreviewed" ? 2 : 1;
  const drawn =
    regions.length > MOST_DRAWN
      ? regions
          .filter((region) => sees(region) || !rank(region))
          .sort((a, b) => rank(a) - rank(b) || (b.score ?? 0) - (a.score ?? 0))
          .slice(0, MOST_DRAWN)
      : regions;
  function guessFor({ ref, status, predicted_label_id }: Region) {
    const isAsked = ref === circles.selected?.ref && status !== "accepted";
    const name = isAsked && tree.name(tree.atLevel(predicted_label_id));
    return name && `${name}?`;
  }
  // Small circles lie on top, or a large one would keep them from being grabbed.
  return drawn
    .toSorted((a, b) => b.r - a.r)
    .map(circles.withDraft)
    .map((region) => (
      <Ring
        key={region.ref}
        region={region}
        scale={scale}
        outlined={outlined}
        labelId={tree.allAtLevel(region.label_ids)[0]}
        selected={region.ref === circles.selected?.ref}
        caption={tree.caption(region.label_ids) || guessFor(region) || WORDS[region.status]}
        onGrab={(event, part) => grab(region, event, part)}
      />
    ));
}
