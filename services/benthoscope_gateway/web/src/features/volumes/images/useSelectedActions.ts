import { editsAll, type Shortcut } from "../../../lib/ui/keys";
import { labelsOf } from "../../annotations/labelling";
import type { Drawing } from "../../annotations/viewer/drawing/useDrawing";
import type { Shapes } from "../../annotations/viewer/drawing/useShapes";
import { useRelabelling } from "../../annotations/viewer/regions/SelectedRegion";
import { lengthText } from "../../frames/scale/scale";
import type { Measures } from "../../frames/scale/useMeasures";

/** Returns what she can do to the selected region. Those without a name have only their keys. */
export function useSelectedActions(
  shapes: Shapes,
  drawing: Drawing,
  measures?: Measures,
): Shortcut[] {
  const { selected } = shapes;
  const isAnnotation = selected?.status === "accepted";
  const isLabelled = isAnnotation || selected?.status === "disputed";
  const relabelling = useRelabelling(isLabelled ? labelsOf(selected) : undefined, shapes.relabel);
  if (!selected) return [];

  const edits: Shortcut[] = [];
  if (!isAnnotation || selected.outline_source === "automatic") {
    const label = isAnnotation ? "Confirm the outline" : "Accept";
    edits.push({ keys: ["Space", "Enter"], shown: "Space", label, run: shapes.confirm });
  }
  edits.push(...shapes.refusing, ...relabelling, ...drawing.redrawing);
  const length = measures?.lengths.find(({ ref }) => ref === selected.ref);
  if (length) {
    const label = `Remove its ${lengthText(length)}`;
    edits.push({
      keys: ["Shift+B"],
      shown: "⇧B",
      label,
      run: () => measures?.setLength(selected, null),
    });
  }
  function remove() {
    shapes.remove();
    shapes.select(undefined);
  }
  const removing = isAnnotation ? "Delete" : "Reject";
  edits.push({ keys: ["x", "Delete", "Backspace"], shown: "X", label: removing, run: remove });
  edits.push(...shapes.resizing.map((shortcut) => ({ ...shortcut, shown: undefined })));
  return [...editsAll(edits), { keys: ["Escape"], run: () => shapes.select(undefined) }];
}
