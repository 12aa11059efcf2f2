/** The part of an oblique frame in which animals are counted. */

import { type KeyboardEvent, type PointerEvent, useState } from "react";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { figure, percent } from "../../../lib/ui/format";
import { ui } from "../../../lib/ui/styles";
import { FramePicture } from "../FramePicture";
import styles from "./NearStrip.module.css";
import {
  cornersOf,
  gridOf,
  LEAST_SHARE,
  largestShare,
  pathThrough,
  shareAt,
  stripOf,
} from "./perspective";

type Frame = Schemas["Frame"];

const KEY_STEPS: Record<string, number> = { ArrowUp: 0.02, ArrowDown: -0.02 };

/** Darkens what lies beyond the strip. */
export function Beyond({ frame, strip }: { frame: Frame; strip: number[][] }) {
  const outlines = [cornersOf(frame), strip].map((corners) => `${pathThrough(corners)}Z`);
  return <path className={styles.beyond} data-part="beyond" d={outlines.join("")} />;
}

type Props = {
  frame: Frame;
  toMetres: number[][];
  share: number;
  onMove: (share: number) => Promise<unknown>;
};

/** A frame with a grid on its seabed, and the strip's far edge as a line to drag. */
export function NearStrip({ frame, toMetres, share: stored, onMove }: Props) {
  const [moved, setMoved] = useState<number>();
  const share = moved ?? stored;
  const largest = largestShare(toMetres, frame);
  const move = (wanted: number) => setMoved(Math.max(LEAST_SHARE, Math.min(largest, wanted)));
  // The whole frame has no cut, and its far edge would leave nothing to take hold of.
  const { edge } = stripOf(toMetres, frame, Math.min(share, 0.995));
  const grid = gridOf(toMetres, frame);

  function drag({
    currentTarget: line,
    pointerId,
    clientX,
    clientY,
  }: PointerEvent<SVGPathElement>) {
    if (!line.hasPointerCapture(pointerId)) return;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(line.getScreenCTM()?.inverse());
    move(shareAt(toMetres, frame, [x, y]));
  }
  function step(event: KeyboardEvent) {
    const change = KEY_STEPS[event.key];
    if (!change) return;
    event.preventDefault();
    move(share + change);
  }
  function store() {
    if (moved === undefined) return;
    const settle = () => setMoved((present) => (present === moved ? undefined : present));
    onMove(Number(moved.toFixed(3))).then(settle, settle);
  }
  return (
    <>
      <div className={styles.picture}>
        <FramePicture image={frame} role="group">
          <path className={styles.grid} d={grid.lines.map(pathThrough).join("")} />
          <Beyond frame={frame} strip={stripOf(toMetres, frame, share).inside} />
          <path className={styles.edge} d={pathThrough(edge)} />
          {can("annotator") && (
            <path
              className={styles.handle}
              d={pathThrough(edge)}
              role="slider"
              tabIndex={0}
              aria-label="Far edge of the counted strip"
              aria-orientation="vertical"
              aria-valuenow={Math.round(100 * share)}
              onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
              onPointerMove={drag}
              onLostPointerCapture={store}
              onKeyDown={step}
              onKeyUp={store}
            />
          )}
        </FramePicture>
      </div>
      <p className={ui.muted}>
        The grid’s squares are {metresText(grid.metres)} wide. Check them against something whose
        size you know. Animals count in the nearest {percent(share)} of the image.
        {can("annotator") && " Drag the yellow line to where you can still see them all."}
      </p>
    </>
  );
}

const metresText = (metres: number) =>
  metres < 1 ? `${Number(figure(100 * metres))} cm` : `${Math.round(metres)} m`;
