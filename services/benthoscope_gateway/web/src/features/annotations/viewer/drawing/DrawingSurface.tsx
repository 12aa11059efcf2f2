import type { MouseEvent, PointerEvent } from "react";
import { cx } from "../../../../lib/ui/styles";
import type { Point } from "../../geometry";
import { followDrag, pointOf } from "../dragging";
import viewportStyles from "../Viewport.module.css";
import type { Limits } from "./reshaping";

type Props = {
  limits: Limits;
  onClick?: (point: Point, event: MouseEvent) => void;
  onRightClick?: (point: Point) => void;
  onHover?: (point: Point) => void;
  /** Without it a drag pans. With it, only a drag with Shift or with the middle button does. */
  drag?: {
    /** Is called without ends when the drag is over. */
    onDraft: (ends?: [from: Point, to: Point]) => void;
    onDrawn: (from: Point, to: Point) => void;
  };
};

/** Covers the image and its surroundings, and gives the mouse to a tool. */
export function DrawingSurface({ limits, onClick, onRightClick, onHover, drag }: Props) {
  const { image_width: width, image_height: height } = limits;
  function press(event: PointerEvent<SVGElement>) {
    if (!drag || event.shiftKey) return;
    let ends: [Point, Point] | undefined;
    followDrag(
      event,
      (from, to) => {
        ends = [from, to];
        drag.onDraft(ends);
      },
      (isCompleted) => {
        drag.onDraft();
        if (ends && isCompleted) drag.onDrawn(...ends);
      },
    );
  }
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: Drawing takes a pointer.
    <rect
      className={cx(viewportStyles.drawing, drag && viewportStyles.grabs)}
      x={-width}
      y={-height}
      width={3 * width}
      height={3 * height}
      onPointerDown={press}
      onPointerMove={(event) => onHover?.(pointOf(event))}
      onClick={(event) => {
        event.stopPropagation();
        onClick?.(pointOf(event), event);
      }}
      onDoubleClick={(event) => event.stopPropagation()}
      onContextMenu={(event) => {
        event.preventDefault();
        onRightClick?.(pointOf(event));
      }}
    />
  );
}
