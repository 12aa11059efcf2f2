/** The layers of the drawing tools. */

import { useState } from "react";
import { distance, type Geometry, ofBox, ofCircle, type Point, through } from "../../geometry";
import { ShapeLine } from "../../ShapeLine";
import { DrawingSurface } from "./DrawingSurface";
import { type Limits, MIN_RADIUS, onImage } from "./reshaping";
import styles from "./Sketches.module.css";
import type { Outlining } from "./useOutlining";

// On the screen. A hand that moves less while it clicks has slipped, and has drawn nothing.
const SLIP_PX = 8;
const DOT_PX = 4;

type Layer = { limits: Limits; scale: number };

type DraggedProps = Layer & {
  shape: "circle" | "rectangle";
  onDraw: (geometry: Geometry) => void;
  onClick?: (point: Point) => void;
};

/** Draws a circle from its centre, or a box from a corner. */
export function DraggedSketch({ limits, scale, shape, onDraw, onClick }: DraggedProps) {
  const [ends, setEnds] = useState<[Point, Point]>();
  const shapeOf = (from: Point, to: Point) =>
    shape === "circle"
      ? ofCircle({ ...from, r: Math.max(distance(from, to), MIN_RADIUS) })
      : ofBox(onImage(limits, from), onImage(limits, to));
  const onDrawn = (from: Point, to: Point) =>
    distance(from, to) * scale > SLIP_PX ? onDraw(shapeOf(from, to)) : onClick?.(from);
  return (
    <>
      <DrawingSurface
        limits={limits}
        drag={{ onDraft: setEnds, onDrawn }}
        onClick={(point, { detail, shiftKey }) => detail < 2 && !shiftKey && onClick?.(point)}
      />
      <g className={styles.sketch}>
        {ends && <ShapeLine geometry={shapeOf(...ends)} dotRadius={0} />}
      </g>
    </>
  );
}

type CornersProps = Layer & {
  shape: "line" | "polygon";
  corners: Point[];
  setCorners: (corners: Point[]) => void;
  finish: () => void;
};

/** Draws a line or a polygon, a click for each corner. */
export function CornersSketch({ limits, scale, shape, corners, setCorners, finish }: CornersProps) {
  const [mouse, setMouse] = useState<Point>();
  function click(point: Point, isRepeated: boolean) {
    const corner = onImage(limits, point);
    const isAt = (other?: Point) => other && distance(other, corner) * scale <= SLIP_PX;
    if (isAt(corners.at(-1)) || (shape === "polygon" && isAt(corners[0]))) finish();
    // The second half of a double click that closed a polygon starts no new one.
    else if (corners.length || !isRepeated) setCorners([...corners, corner]);
  }
  return (
    <>
      <DrawingSurface
        limits={limits}
        onHover={setMouse}
        onClick={(point, { detail }) => click(point, detail > 1)}
        onRightClick={() => setCorners(corners.slice(0, -1))}
      />
      {corners.length > 0 && (
        <g className={styles.sketch}>
          <ShapeLine geometry={through(shape, corners.concat(mouse ?? []))} dotRadius={0} />
          <Dots dots={corners} scale={scale} classOf={() => styles.corner} />
        </g>
      )}
    </>
  );
}

/** Takes clicks and a box for the segmenter, and shows its outline. */
export function OutlineSketch({ limits, scale, outlining }: Layer & { outlining: Outlining }) {
  const [ends, setEnds] = useState<[Point, Point]>();
  const { prompt, geometry, click } = outlining;
  function onDrawn(from: Point, to: Point) {
    const [a, b] = [onImage(limits, from), onImage(limits, to)];
    if (Math.min(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) * scale > SLIP_PX) outlining.box(a, b);
    else click(from, true);
  }
  const [left = 0, top = 0, right = 0, bottom = 0] = prompt?.box ?? [];
  const box = ends
    ? ofBox(...ends)
    : prompt?.box && ofBox({ x: left, y: top }, { x: right, y: bottom });
  return (
    <>
      <DrawingSurface
        limits={limits}
        drag={{ onDraft: setEnds, onDrawn }}
        onClick={(point, { detail, shiftKey, altKey }) =>
          detail < 2 && click(point, !shiftKey && !altKey)
        }
        onRightClick={(point) => click(point, false)}
      />
      <g className={styles.sketch}>
        {geometry && <ShapeLine geometry={geometry} dotRadius={0} data-part="outline" />}
        {box && <ShapeLine geometry={box} dotRadius={0} className={styles.box} />}
        <Dots
          dots={prompt?.clicks ?? []}
          scale={scale}
          classOf={({ inside }) => (inside ? styles.inside : styles.outside)}
        />
      </g>
    </>
  );
}

type DotsProps<Dot> = { dots: Dot[]; scale: number; classOf: (dot: Dot) => string | undefined };

function Dots<Dot extends Point>({ dots, scale, classOf }: DotsProps<Dot>) {
  return dots.map((dot, index) => (
    <circle key={index} className={classOf(dot)} cx={dot.x} cy={dot.y} r={DOT_PX / scale} />
  ));
}
