import { type PointerEvent, useRef, useState } from "react";

function range(from: number, to: number): number[] {
  const step = from <= to ? 1 : -1;
  return Array.from({ length: Math.abs(to - from) + 1 }, (_, offset) => from + step * offset);
}

const SAMPLE_PX = 12;

function indexAt(x: number, y: number): number | undefined {
  const tile = document.elementFromPoint(x, y)?.closest<HTMLElement>("[data-index]");
  return tile ? Number(tile.dataset.index) : undefined;
}

/**
 * Handles clicks, drags and Shift-clicks on the grid. Each gives its tiles in the order touched.
 */
export function usePointer(
  onStroke: (indices: number[], isRange: boolean) => void,
  onChoice: (index: number, labelId: number) => void,
) {
  const [stroke, setStroke] = useState<number[]>([]);
  const drag = useRef<{ x: number; y: number; indices: Set<number> }>(undefined);
  const anchor = useRef<number>(undefined);
  const hovered = useRef<number>(undefined);

  function endDrag() {
    drag.current = undefined;
    setStroke([]);
  }
  const handlers = {
    onPointerDown({
      clientX: x,
      clientY: y,
      button,
      shiftKey,
      currentTarget,
      pointerId,
      target,
    }: PointerEvent) {
      const index = indexAt(x, y);
      if (index === undefined || button !== 0) return;
      const choice = (target as Element).closest<HTMLElement>("[data-label]");
      if (choice) return onChoice(index, Number(choice.dataset.label));
      if (shiftKey && anchor.current !== undefined)
        return onStroke(range(anchor.current, index), true);
      anchor.current = index;
      drag.current = { x, y, indices: new Set([index]) };
      currentTarget.setPointerCapture(pointerId);
      setStroke([index]);
    },
    onPointerMove({ clientX: x, clientY: y }: PointerEvent) {
      hovered.current = indexAt(x, y);
      const from = drag.current;
      if (!from) return;
      // A quick hand passes several tiles between two events.
      const samples = Math.ceil(Math.hypot(x - from.x, y - from.y) / SAMPLE_PX);
      for (let n = 1; n <= samples; n++) {
        const share = n / samples;
        const index = indexAt(from.x + share * (x - from.x), from.y + share * (y - from.y));
        if (index !== undefined) from.indices.add(index);
      }
      Object.assign(from, { x, y });
      if (from.indices.size !== stroke.length) setStroke([...from.indices]);
    },
    onPointerUp() {
      if (drag.current) onStroke([...drag.current.indices], false);
      endDrag();
    },
    onPointerCancel: endDrag,
    onPointerLeave() {
      hovered.current = undefined;
    },
  };
  function forget() {
    anchor.current = undefined;
    endDrag();
  }
  return { handlers, stroke, hovered, forget };
}
