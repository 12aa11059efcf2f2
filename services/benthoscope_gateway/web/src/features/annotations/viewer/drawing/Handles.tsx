import type { MouseEvent, PointerEvent } from "react";
import { notify } from "../../../../lib/ui/notices";
import { cx } from "../../../../lib/ui/styles";
import type { Geometry } from "../../geometry";
import { followDrag } from "../dragging";
import viewportStyles from "../Viewport.module.css";
import styles from "./Handles.module.css";
import { type Handle, handlesOf, isSound, type Limits, rounded } from "./reshaping";

const RADII_PX = { move: 7, size: 6, corner: 5, add: 4 };
const TITLES = {
  move: "Drag to move it",
  size: "Drag to resize it",
  corner: "Drag to move this corner",
  add: "Drag to add a corner",
};
const CROSS = "M-4 0H4M0 -4V4";

type Props = {
  limits: Limits;
  geometry: Geometry;
  scale: number;
  /** Leaves out the handle that moves the whole shape. */
  staysInPlace?: boolean;
  /** Shows the shape during a drag, and is called without one if the drag is called off. */
  onDraft: (geometry?: Geometry) => void;
  onChange: (geometry: Geometry) => void;
};

/** The handles of the selected shape. They are the only places where a drag changes it. */
export function Handles({ limits, geometry, scale, staysInPlace, onDraft, onChange }: Props) {
  function grab(handle: Handle, event: PointerEvent<SVGElement>) {
    let last: Geometry | undefined;
    followDrag(
      event,
      (from, to) => {
        const place = { x: handle.x + to.x - from.x, y: handle.y + to.y - from.y };
        const next = rounded(handle.dragged(place));
        if (!isSound(limits, next)) return;
        last = next;
        onDraft(last);
      },
      (isCompleted) => last && (isCompleted ? onChange(last) : onDraft()),
    );
  }
  function remove({ role, removed }: Handle, event: MouseEvent) {
    event.preventDefault();
    const rest = removed?.();
    if (rest && isSound(limits, rest)) onChange(rest);
    else if (role === "corner") notify("This shape cannot do without that corner.");
  }
  // The first one lies on top.
  return handlesOf(limits, geometry, scale)
    .filter(({ role }) => !staysInPlace || role !== "move")
    .map((handle, index) => (
      // biome-ignore lint/a11y/noStaticElementInteractions: Keys move and resize the shape too.
      <g
        key={index}
        className={cx(styles.handle, viewportStyles.grabs)}
        data-handle={handle.role}
        transform={`translate(${handle.x} ${handle.y}) scale(${1 / scale})`}
        onPointerDown={(event) => grab(handle, event)}
        onContextMenu={(event) => remove(handle, event)}
        onClick={(event) => {
          event.stopPropagation();
          if (event.altKey) remove(handle, event);
        }}
        // The first half of a double click selects, and so puts this handle under the second.
        onDoubleClick={(event) => handle.role !== "move" && event.stopPropagation()}
      >
        <title>
          {TITLES[handle.role] + (handle.removed ? ", or right-click to remove it" : "")}
        </title>
        <circle r={RADII_PX[handle.role]} />
        {handle.role === "move" && <path d={CROSS} />}
      </g>
    ))
    .reverse();
}
