import { type PointerEvent, useState } from "react";
import { clamp, tenths } from "../../../lib/ui/numbers";
import { cx } from "../../../lib/ui/styles";
import type { Frame } from "../../annotations/editor";
import type { Point } from "../../annotations/geometry";
import { followDrag, pointOf } from "../../annotations/viewer/dragging";
import viewportStyles from "../../annotations/viewer/Viewport.module.css";
import measureLayerStyles from "./MeasureLayer.module.css";

// On the screen. A hand that moves less while it clicks has slipped, and has drawn no line.
const SLIP_PX = 12;

type Props = { frame: Frame; onDraw: (line: number[]) => void };

/** Takes a line as a drag, or as two clicks, between which she can zoom. */
export function LineTool({ frame: { image_width: width, image_height: height }, onDraw }: Props) {
  const [draft, setDraft] = useState<{ from: Point; to: Point }>();
  const inside = ({ x, y }: Point) => [tenths(clamp(x, 0, width)), tenths(clamp(y, 0, height))];

  function press(event: PointerEvent<SVGRectElement>) {
    if (event.shiftKey || event.button) return;
    const here = pointOf(event);
    const from = draft?.from ?? here;
    const zoom = event.currentTarget.getScreenCTM()?.a ?? 1;
    let end = here;
    setDraft({ from, to: here });
    followDrag(
      event,
      (_, to) => {
        end = to;
      },
      (isCompleted) => {
        const length = zoom * Math.hypot(end.x - from.x, end.y - from.y);
        if (!isCompleted) setDraft(undefined);
        else if (length > SLIP_PX) onDraw([...inside(from), ...inside(end)]);
      },
    );
  }
  return (
    <g className={measureLayerStyles.measures}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: Drawing takes a pointer. */}
      <rect
        className={cx(viewportStyles.drawing, viewportStyles.grabs)}
        x={-width}
        y={-height}
        width={3 * width}
        height={3 * height}
        onPointerDown={press}
        onClick={(event) => event.stopPropagation()}
        onPointerMove={(event) => draft && setDraft({ ...draft, to: pointOf(event) })}
      />
      {draft && <line x1={draft.from.x} y1={draft.from.y} x2={draft.to.x} y2={draft.to.y} />}
    </g>
  );
}
