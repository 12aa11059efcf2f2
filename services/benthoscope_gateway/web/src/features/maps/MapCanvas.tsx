import {
  type MouseEvent,
  type ReactNode,
  type Ref,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { keepFocus } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import { type Size, useSize } from "../../lib/ui/useSize";
import { ScaleBar } from "../annotations/viewer/ScaleBar";
import { columnsOf, type Place } from "./columns";
import { type Dot, dotOfOne, dotsOf, nearest } from "./dots";
import styles from "./MapCanvas.module.css";
import { type MapName, Names } from "./Names";
import { paint } from "./painting";
import { metresAUnit, type Point, positionOf, positionText } from "./projection";
import type { Reading } from "./readings";
import { type MapControl, useMapView } from "./useMapView";
import { isInside, type MapView, onPlane, onScreen } from "./views";

const RADIUS_PX = 4.5;
const INLINE_RADIUS_PX = 3.5;
const SPACING_IN_RADII = 1.6;
const REACH_PX = 10;
const REST_MS = 200;
const CARD_GAP_PX = 14;
// In a view that spans more than this, the scale differs visibly between its top and its bottom.
const EVEN_SCALE_UNITS = 1;

type Props = {
  title: string;
  /** There is at least one, and `readings` has one for each. */
  places: Place[];
  readings: Reading[];
  /** The limits of the colours' classes. Without them, all dots look alike. */
  breaks?: number[];
  names?: MapName[];
  /** A small map within a page. */
  isInline?: boolean;
  firstView?: MapView;
  onMove?: (view: MapView) => void;
  /** The place that the keyboard is on. */
  selected?: number;
  /** What is said of the dot that the mouse or the keyboard is on. */
  card?: (dot: Dot) => ReactNode;
  onOpen?: (index: number) => void;
  control?: Ref<MapControl>;
};

/** The one map: paths and dots that can be moved and zoomed, with a scale bar and no tiles. */
export function MapCanvas(props: Props) {
  const { title, places, readings, breaks, names = [], isInline, firstView } = props;
  const { onMove, selected, card, onOpen } = props;
  const [measure, size] = useSize();
  const surface = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const [mouse, setMouse] = useState<Point>();
  const { view, control } = useMapView(surface, {
    points: places,
    size,
    firstView,
    isInline,
    onMove(next) {
      setMouse(undefined);
      onMove?.(next);
    },
  });
  useImperativeHandle(props.control, () => control);
  useLayoutEffect(() => setMouse(undefined), [selected]);

  const radiusPx = isInline ? INLINE_RADIUS_PX : RADIUS_PX;
  const columns = useMemo(() => columnsOf(places, readings), [places, readings]);
  const scene = useMemo(() => view && size && { columns, view, size }, [columns, view, size]);
  const dots = useMemo(
    () => (scene ? dotsOf(scene, SPACING_IN_RADII * radiusPx) : []),
    [scene, radiusPx],
  );
  const lastDrawn = useRef(-Infinity);
  useLayoutEffect(() => {
    const element = canvas.current;
    if (!scene || !element) return;
    const style = { radiusPx, breaks, hasGraticule: !isInline };
    const draw = (ratio: number) => paint(element, scene, dots, { ...style, ratio });
    // A fine screen has four times the pixels to fill, so it gets them once the map rests.
    const sharp = Math.min(devicePixelRatio, 2);
    const isMoving = sharp > 1 && performance.now() - lastDrawn.current < REST_MS;
    draw(isMoving ? 1 : sharp);
    lastDrawn.current = performance.now();
    const timer = isMoving ? setTimeout(draw, REST_MS, sharp) : undefined;
    return () => clearTimeout(timer);
  }, [scene, dots, radiusPx, breaks, isInline]);

  function selectedDot() {
    const place = places[selected ?? -1];
    if (!scene || !place || selected === undefined) return undefined;
    const pixel = onScreen(place, scene.view, scene.size);
    return isInside(pixel, scene.size) ? dotOfOne(pixel, columns, selected) : undefined;
  }
  const pixelOf = ({ nativeEvent }: MouseEvent) => ({
    x: nativeEvent.offsetX,
    y: nativeEvent.offsetY,
  });
  const pointed = mouse && card && nearest(dots, mouse, REACH_PX);
  const shown = pointed ?? selectedDot();
  return (
    <div ref={measure} className={cx(styles.map, isInline && styles.inline)}>
      <div ref={surface} className={cx(styles.surface, !isInline && ui.surface)} tabIndex={-1}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={title}
          className={pointed ? styles.onDot : undefined}
          onMouseMove={(event) => setMouse(pixelOf(event))}
          onMouseLeave={() => setMouse(undefined)}
          onClick={(event) => {
            const dot = nearest(dots, pixelOf(event), REACH_PX);
            if (dot) onOpen?.(dot.index);
          }}
        />
        {scene && <Names names={names} dots={dots} view={scene.view} size={scene.size} />}
      </div>
      {scene && (
        <>
          <ScaleBar
            metresPerPx={metresAUnit(scene.view.y) / scene.view.scale}
            isLocal={scene.size.height / scene.view.scale > EVEN_SCALE_UNITS}
          />
          {!isInline && (
            <p className={styles.position} data-part="position">
              {positionText(
                positionOf(mouse ? onPlane(mouse, scene.view, scene.size) : scene.view),
              )}
            </p>
          )}
        </>
      )}
      <Compass control={control} />
      {shown && <span className={styles.ring} style={{ left: shown.x, top: shown.y }} />}
      <div role="status">
        {shown && size && (
          <div className={styles.card} style={beside(shown, size, isInline)} data-part="card">
            {card?.(shown)}
          </div>
        )}
      </div>
    </div>
  );
}

/** Puts a card on the side of the dot that has more room. A small map has room only at an edge. */
function beside({ x, y }: Point, { width, height }: Size, isInline?: boolean) {
  if (isInline) return y < height / 2 ? { left: 4, bottom: 4 } : { left: 4, top: 4 };
  return {
    ...(x < width / 2 ? { left: x + CARD_GAP_PX } : { right: width - x + CARD_GAP_PX }),
    ...(y < height / 2 ? { top: y } : { bottom: height - y }),
  };
}

function Compass({ control }: { control: MapControl }) {
  const buttons = [
    { label: "Zoom in", sign: "+", run: () => control.zoom(2) },
    { label: "Zoom out", sign: "−", run: () => control.zoom(0.5) },
  ];
  return (
    <div className={styles.compass}>
      <svg viewBox="0 0 24 34" role="img" aria-label="North is up">
        <path d="M12 2l6 17-6-4-6 4z" />
        <text x="12" y="32">
          N
        </text>
      </svg>
      {buttons.map(({ label, sign, run }) => (
        <button key={label} type="button" aria-label={label} onClick={run} {...keepFocus}>
          {sign}
        </button>
      ))}
    </div>
  );
}
