/** An image to pan and zoom. Its children are drawn in the image's own pixels. */

import { useQueries } from "@tanstack/react-query";
import { pointer, select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import {
  type MouseEvent as ReactMouseEvent,
  type ReactNode,
  type Ref,
  type RefObject,
  useEffect,
  useEffectEvent,
  useId,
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
import type { Point } from "../geometry";
import type { Region } from "../regions";
import { SLOP_PX } from "./dragging";
import { channelsOf, colourMatrix, type Look } from "./look";
import { ScaleBar } from "./ScaleBar";
import { TileImages } from "./TileImages";
import { tilesInView } from "./tiles";
import styles from "./Viewport.module.css";

/** The square to show. The view jumps only when the key changes. */
export type Focus = Point & { side: number; key: string };

export type Sees = (circle: Point & { r: number }) => boolean;

export type ViewControl = {
  pan: (dx: number, dy: number) => void;
  zoom: (factor: number) => void;
  /** Shows this square, or else the whole image. */
  fit: (focus?: Focus) => void;
  /** Pans to the point if it is out of sight. Returns whether it was in sight. */
  reveal: (point: Point) => boolean;
  centreOn: (point: Point) => void;
  /** Where the mouse is in the image, or null if it is elsewhere. */
  pointed: () => Point | null;
  centre: () => Point;
  isDrawn: () => boolean;
};

export function zoomShortcuts(view: RefObject<Pick<ViewControl, "zoom"> | null>): Shortcut[] {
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
const MIDDLE_BUTTON = 1;
// A point does not say how large its animal is, so it is shown in this share of its image.
const POINT_FOCUS_SHARE = 0.4;
const MAX_POINT_FOCUS_PX = 800;

type Spot = Pick<Region, "x" | "y" | "r" | "ref"> & Frame & Partial<Pick<Region, "geometry">>;

export function around(spot: Spot, radii: number): Focus {
  const { x, y, r, ref, geometry, image_width, image_height } = spot;
  const side =
    geometry?.shape === "point"
      ? Math.min(POINT_FOCUS_SHARE * Math.max(image_width, image_height), MAX_POINT_FOCUS_PX)
      : 0;
  return { x, y, side: Math.max(side, radii * r, MIN_FOCUS_PX), key: ref };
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
  look?: Look;
  /** The view stays while this does, also on another image. */
  scene?: number;
  /** Lies under the image, at its size. */
  backdrop?: ReactNode;
  /** Shows the backdrop alone. */
  hidesImage?: boolean;
  /** For a pixel of the image, or for one across a given point of it. It gives a scale bar. */
  metresPerPx?: number | null | ((point: Point) => number | null);
  /** Takes the wheel with Shift, in place of zooming. Positive is towards the user. */
  onShiftWheel?: (delta: number) => void;
  /** A click that no shape or tool has taken. */
  onClick?: () => void;
  onDoubleClick?: (point: Point) => void;
  control?: Ref<ViewControl>;
  children: (scale: number, sees: Sees) => ReactNode;
};

export function Viewport(props: Props) {
  const { frame, focus, upcoming = [], look, metresPerPx, control, children } = props;
  const { onShiftWheel, onClick, onDoubleClick } = props;
  const { scene = frame.image_id, backdrop, hidesImage } = props;
  const filterId = useId();
  const boost = usePreferences((preferences) => preferences.boost);
  const [measure, size] = useSize();
  const svg = useRef<SVGSVGElement>(null);
  const mouse = useRef<[number, number] | null>(null);
  const press = useRef({ x: 0, y: 0, isDrag: false });
  const [behaviour] = useState(() => zoom<SVGSVGElement, unknown>().clickDistance(SLOP_PX));
  const [{ view, ofScene }, setView] = useState({ view: zoomIdentity, ofScene: 0 });
  const lastShown = useRef(view);
  const surface = () => select(svg.current as SVGSVGElement);

  const onZoom = useEffectEvent(({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) =>
    setView({ view: transform, ofScene: scene }),
  );
  const resizes = (event: WheelEvent) => onShiftWheel && event.shiftKey;
  // A drawing tool takes the plain drag, so with one Shift pans.
  const grabbing = ({ shiftKey }: MouseEvent) =>
    shiftKey ? `.${styles.grabs}:not(.${styles.drawing})` : `.${styles.grabs}`;
  const allows = useEffectEvent((event: MouseEvent) =>
    event instanceof WheelEvent
      ? !resizes(event)
      : event.button === MIDDLE_BUTTON ||
        (!event.button && !(event.target as Element).closest(grabbing(event))),
  );
  const onWheel = useEffectEvent((event: WheelEvent) => {
    event.preventDefault();
    // Some systems turn the wheel sideways while Shift is held.
    const delta = event.deltaY || event.deltaX;
    if (resizes(event)) onShiftWheel?.(delta * (event.deltaMode ? 30 : 1));
  });
  useLayoutEffect(() => {
    behaviour.filter((event) => allows(event)).on("zoom", (event) => onZoom(event));
    select(svg.current as SVGSVGElement)
      .call(behaviour)
      .on("dblclick.zoom", null)
      .on("wheel.resize", (event) => onWheel(event), { passive: false });
  }, [behaviour]);

  function show(wanted: Focus | undefined) {
    if (!size) return;
    behaviour.scaleExtent([Math.min(viewOf(frame, undefined, size).k / 2, 1), MAX_ZOOM]);
    lastShown.current = viewOf(frame, wanted, size);
    behaviour.transform(surface(), lastShown.current);
  }
  const jump = useEffectEvent(() => show(focus));
  useLayoutEffect(() => jump(), [scene, focus?.key]);
  // A banner or a new window size must not take away the view that she has chosen.
  const refit = useEffectEvent(() => view === lastShown.current && show(focus));
  useLayoutEffect(() => void refit(), [size]);

  const inImage = (onScreen: [number, number]): Point => {
    const [x, y] = view.invert(onScreen);
    return { x, y };
  };
  useImperativeHandle(control, () => ({
    pan: (dx, dy) => behaviour.translateBy(surface(), -dx / view.k, -dy / view.k),
    zoom: (factor) => behaviour.scaleBy(surface(), factor),
    fit: show,
    reveal({ x, y }) {
      const [left, top] = view.apply([x, y]);
      const shown = size && left > 0 && top > 0 && left < size.width && top < size.height;
      if (!shown) behaviour.translateTo(surface(), x, y);
      return !!shown;
    },
    centreOn: ({ x, y }) => behaviour.translateTo(surface(), x, y),
    pointed: () => mouse.current && inImage(mouse.current),
    isDrawn: () => pictures.some(({ data }) => data),
    centre: () => inImage([(size?.width ?? 0) / 2, (size?.height ?? 0) / 2]),
  }));

  const tiles = size && ofScene === scene && !hidesImage ? tilesInView(frame, view, size) : [];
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
  const isLocal = typeof metresPerPx === "function";
  const barScale = isLocal
    ? size && metresPerPx(inImage([size.width / 2, size.height / 2]))
    : metresPerPx;
  // The end of a drag is no click, so it never selects, draws or adds anything.
  const dropAfterDrag = (event: ReactMouseEvent) => press.current.isDrag && event.stopPropagation();
  return (
    <div className={styles.viewport} data-part="viewport" ref={measure}>
      {backdrop && (
        <div
          className={styles.backdrop}
          style={{
            translate: `${view.x}px ${view.y}px`,
            width: view.k * frame.image_width,
            height: view.k * frame.image_height,
          }}
        >
          {backdrop}
        </div>
      )}
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: Escape does what a click on nothing does. */}
      <svg
        ref={svg}
        role="img"
        aria-label={frame.filename}
        onPointerDownCapture={({ clientX, clientY }) => {
          press.current = { x: clientX, y: clientY, isDrag: false };
        }}
        onPointerMove={(event) => {
          const { x, y } = press.current;
          const travelled = Math.hypot(event.clientX - x, event.clientY - y);
          press.current.isDrag ||= event.buttons > 0 && travelled > SLOP_PX;
          mouse.current = pointer(event.nativeEvent, svg.current);
        }}
        onPointerLeave={() => {
          mouse.current = null;
        }}
        onClickCapture={dropAfterDrag}
        onDoubleClickCapture={dropAfterDrag}
        onClick={onClick}
        onDoubleClick={(event) => onDoubleClick?.(inImage(pointer(event.nativeEvent, svg.current)))}
      >
        {look && (
          <filter
            id={filterId}
            filterUnits="userSpaceOnUse"
            colorInterpolationFilters="sRGB"
            {...{ x: 0, y: 0, ...size }}
          >
            <feColorMatrix values={colourMatrix(look, channelsOf(whole?.data)).join(" ")} />
          </filter>
        )}
        {/* The filter lies outside the zoom, so that it works only on the pixels of the screen. */}
        <g filter={look && `url(#${filterId})`}>
          <g transform={view.toString()}>
            <TileImages tiles={tiles} pictures={pictures} />
          </g>
        </g>
        <g transform={view.toString()} data-part="layers">
          {children(view.k, sees)}
        </g>
      </svg>
      {!!barScale && <ScaleBar metresPerPx={barScale / view.k} isLocal={isLocal} />}
      {whole && !whole.data && !backdrop && <Pending query={whole} what="the image" />}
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
export function inContext(region: Spot): Focus | undefined {
  const fillsImage = CONTEXT_RADII * region.r > Math.max(region.image_width, region.image_height);
  return fillsImage ? undefined : around(region, CONTEXT_RADII);
}
