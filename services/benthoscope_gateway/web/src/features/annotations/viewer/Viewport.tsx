/** An image to pan and zoom. Its children are drawn in the image's own pixels. */

import { useQueries } from "@tanstack/react-query";
import { pointer, select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import {
  type ReactNode,
  type Ref,
  type RefObject,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { tileQuery } from "../../../lib/api/pictures";
import { queryClient } from "../../../lib/api/queries";
import type { Shortcut } from "../../../lib/ui/keys";
import { usePreferences } from "../../../lib/ui/preferences";
import { Pending } from "../../../lib/ui/states";
import { type Size, useSize } from "../../../lib/ui/useSize";
import type { Frame } from "../editor";
import type { Region } from "../regions";
import { TileImages } from "./TileImages";
import { tilesInView } from "./tiles";
import styles from "./Viewport.module.css";

export type Point = { x: number; y: number };
/** The square to show. The view jumps only when the key changes. */
export type Focus = Point & { side: number; key: string };

export type Sees = (circle: Point & { r: number }) => boolean;

export type ViewControl = {
  pan: (dx: number, dy: number) => void;
  zoom: (factor: number) => void;
  fit: () => void;
  /** Pans as far as needed to show the point. */
  reveal: (point: Point) => void;
  /** Where the mouse is in the image, or null if it is elsewhere. */
  pointed: () => Point | null;
  centre: () => Point;
  isDrawn: () => boolean;
};

export function zoomShortcuts(view: RefObject<ViewControl | null>): Shortcut[] {
  return [
    {
      keys: ["q"],
      shown: "Q",
      label: "Zoom out",
      repeats: true,
      run: () => view.current?.zoom(0.7),
    },
    {
      keys: ["e"],
      shown: "E",
      label: "Zoom in",
      repeats: true,
      run: () => view.current?.zoom(1.4),
    },
  ];
}

export const PAN_PX = 80;
const NEARLY_SEEN_PX = 100;
const MAX_ZOOM = 16;
const MIN_FOCUS_PX = 160;

type Spot = Pick<Region, "x" | "y" | "r" | "ref">;

export function around({ x, y, r, ref }: Spot, radii: number): Focus {
  return { x, y, side: Math.max(radii * r, MIN_FOCUS_PX), key: ref };
}

function viewOf(frame: Frame, focus: Focus | undefined, { width, height }: Size) {
  const { x, y } = focus ?? { x: frame.image_width / 2, y: frame.image_height / 2 };
  const scale = focus
    ? Math.min(width, height) / focus.side
    : Math.min(width / frame.image_width, height / frame.image_height);
  return zoomIdentity
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-x, -y);
}

type Props = {
  frame: Frame;
  /** Without one, the whole image is shown. */
  focus?: Focus;
  /** Views whose tiles are fetched ahead. */
  upcoming?: { frame: Frame; focus?: Focus }[];
  /** Takes the plain wheel in place of zooming. Positive is towards the user. */
  onWheel?: (delta: number) => void;
  onDoubleClick?: (point: Point) => void;
  control?: Ref<ViewControl>;
  children: (scale: number, sees: Sees) => ReactNode;
};

export function Viewport(props: Props) {
  const { frame, focus, upcoming = [], onWheel, onDoubleClick, control, children } = props;
  const boost = usePreferences((preferences) => preferences.boost);
  const [measure, size] = useSize();
  const svg = useRef<SVGSVGElement>(null);
  const mouse = useRef<[number, number] | null>(null);
  const [behaviour] = useState(() => zoom<SVGSVGElement, unknown>());
  const [{ view, imageId }, setView] = useState({ view: zoomIdentity, imageId: 0 });
  const surface = () => select(svg.current as SVGSVGElement);

  const onZoom = useEffectEvent(({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) =>
    setView({ view: transform, imageId: frame.image_id }),
  );
  const resizes = (event: WheelEvent) => onWheel && !event.ctrlKey && !event.metaKey;
  // A drawing tool takes the plain drag, so with one Shift pans.
  const grabbing = ({ shiftKey }: MouseEvent) =>
    shiftKey ? `.${styles.grabs}:not(.${styles.drawing})` : `.${styles.grabs}`;
  const allows = useEffectEvent((event: MouseEvent) =>
    event instanceof WheelEvent
      ? !resizes(event)
      : !event.button && !(event.target as Element).closest(grabbing(event)),
  );
  const onPlainWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    if (resizes(event)) onWheel?.(event.deltaY * (event.deltaMode ? 30 : 1));
  });
  useLayoutEffect(() => {
    behaviour.filter((event) => allows(event)).on("zoom", (event) => onZoom(event));
    select(svg.current as SVGSVGElement)
      .call(behaviour)
      .on("dblclick.zoom", null)
      .on("wheel.resize", (event) => onPlainWheel(event), { passive: false });
  }, [behaviour]);

  function show(wanted: Focus | undefined) {
    if (!size) return;
    behaviour.scaleExtent([Math.min(viewOf(frame, undefined, size).k / 2, 1), MAX_ZOOM]);
    behaviour.transform(surface(), viewOf(frame, wanted, size));
  }
  const jump = useEffectEvent(() => show(focus));
  useLayoutEffect(() => jump(), [frame.image_id, focus?.key, size]);

  const inImage = (onScreen: [number, number]): Point => {
    const [x, y] = view.invert(onScreen);
    return { x, y };
  };
  useImperativeHandle(control, () => ({
    pan: (dx, dy) => behaviour.translateBy(surface(), -dx / view.k, -dy / view.k),
    zoom: (factor) => behaviour.scaleBy(surface(), factor),
    fit: () => show(undefined),
    reveal({ x, y }) {
      const [left, top] = view.apply([x, y]);
      const shown = size && left > 0 && top > 0 && left < size.width && top < size.height;
      if (!shown) behaviour.translateTo(surface(), x, y);
    },
    pointed: () => mouse.current && inImage(mouse.current),
    isDrawn: () => pictures.some(({ data }) => data),
    centre: () => inImage([(size?.width ?? 0) / 2, (size?.height ?? 0) / 2]),
  }));

  const tiles = size && imageId === frame.image_id ? tilesInView(frame, view, size) : [];
  const pictures = useQueries({ queries: tiles.map(({ address }) => tileQuery(address, boost)) });
  const settled = size && pictures.length > 0 && pictures.every(({ isPending }) => !isPending);
  const ahead = settled
    ? upcoming.flatMap((next) =>
        tilesInView(next.frame, viewOf(next.frame, next.focus, size), size),
      )
    : [];
  usePrefetch(ahead.map(({ address }) => tileQuery(address, boost)));

  const sees: Sees = ({ x, y, r }) => {
    const [left, top] = view.apply([x, y]);
    const { width = 0, height = 0 } = size ?? {};
    const reach = r * view.k + NEARLY_SEEN_PX;
    return left > -reach && top > -reach && left < width + reach && top < height + reach;
  };
  const [whole] = pictures;
  return (
    <div className={styles.viewport} data-part="viewport" ref={measure}>
      <svg
        ref={svg}
        role="img"
        aria-label={frame.filename}
        onPointerMove={(event) => {
          mouse.current = pointer(event.nativeEvent, svg.current);
        }}
        onPointerLeave={() => {
          mouse.current = null;
        }}
        onDoubleClick={(event) => onDoubleClick?.(inImage(pointer(event.nativeEvent, svg.current)))}
      >
        <g transform={view.toString()}>
          <TileImages tiles={tiles} pictures={pictures} />
          {children(view.k, sees)}
        </g>
      </svg>
      {whole && !whole.data && <Pending query={whole} what="the image" />}
    </div>
  );
}

function usePrefetch(queries: ReturnType<typeof tileQuery>[]) {
  useEffect(() => {
    for (const query of queries) void queryClient.prefetchQuery(query);
  });
}

const CONTEXT_RADII = 16;

/** Returns a focus on a region with its surroundings, or none if they fill the whole image. */
export function inContext(region: Spot & Frame): Focus | undefined {
  const fillsImage = CONTEXT_RADII * region.r > Math.max(region.image_width, region.image_height);
  return fillsImage ? undefined : around(region, CONTEXT_RADII);
}
