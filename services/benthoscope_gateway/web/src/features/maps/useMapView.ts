/** Lets the mouse, fingers and code move a map. */

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom } from "d3-zoom";
import { type RefObject, useEffectEvent, useLayoutEffect, useState } from "react";
import type { Size } from "../../lib/ui/useSize";
import type { Point } from "./projection";
import { isInside, type MapView, onScreen, SCALES, transformOf, viewOf, viewOfAll } from "./views";

const SLOP_PX = 4;
const EDGE_PX = 30;

export type MapControl = {
  pan: (dx: number, dy: number) => void;
  zoom: (factor: number) => void;
  /** Shows these points, or else the whole map. */
  fit: (points?: Point[]) => void;
  /** Pans to the point if it is out of sight. */
  reveal: (point: Point) => void;
  view: () => MapView | undefined;
};

type Options = {
  points: Point[];
  size?: Size;
  /** It is passed over if it shows none of the points. */
  firstView?: MapView;
  /** Within a page that scrolls, the wheel zooms only with Ctrl. */
  isInline?: boolean;
  onMove: (view: MapView) => void;
};

export function useMapView(surface: RefObject<HTMLElement | null>, options: Options) {
  const { points, size, firstView, isInline } = options;
  const [behaviour] = useState(() =>
    zoom<HTMLElement, unknown>().scaleExtent(SCALES).clickDistance(SLOP_PX),
  );
  // Until she moves it, the map follows its points and its size.
  const [moved, setMoved] = useState(firstView);
  const [whole, setWhole] = useState<MapView>();
  const view = whole && (moved ?? whole);

  /** Tells the gestures, which go on from there. */
  function hand(next: MapView) {
    if (size) behaviour.transform(select(surface.current as HTMLElement), transformOf(next, size));
  }
  function note(next: MapView) {
    setMoved(next);
    options.onMove(next);
  }
  function move(next: MapView) {
    hand(next);
    note(next);
  }
  const onZoom = useEffectEvent(({ transform, sourceEvent }: D3ZoomEvent<HTMLElement, unknown>) => {
    if (sourceEvent && size) note(viewOf(transform, size));
  });
  useLayoutEffect(() => {
    behaviour
      .filter((event) => (event.type === "wheel" ? !isInline || event.ctrlKey : !event.button))
      .on("zoom", (event) => onZoom(event));
    select(surface.current as HTMLElement)
      .call(behaviour)
      .on("dblclick.zoom", null);
  }, [behaviour, surface, isInline]);

  const settle = useEffectEvent(() => {
    if (!size) return;
    const all = viewOfAll(points, size);
    const isKept = moved && points.some((each) => isInside(onScreen(each, moved, size), size));
    setWhole(all);
    if (!isKept) setMoved(undefined);
    hand(isKept ? moved : all);
  });
  useLayoutEffect(() => settle(), [points, size]);

  const control: MapControl = {
    pan: (dx, dy) =>
      view && move({ ...view, x: view.x + dx / view.scale, y: view.y + dy / view.scale }),
    zoom: (factor) =>
      view &&
      move({ ...view, scale: Math.max(SCALES[0], Math.min(factor * view.scale, SCALES[1])) }),
    fit: (some = points) => size && move(viewOfAll(some, size)),
    reveal({ x, y }) {
      if (!view || !size || isInside(onScreen({ x, y }, view, size), size, EDGE_PX)) return;
      move({ ...view, x, y });
    },
    view: () => view,
  };
  return { view, control };
}
