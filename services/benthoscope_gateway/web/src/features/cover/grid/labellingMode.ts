import { counted } from "../../../lib/ui/format";
import { notify } from "../../../lib/ui/notices";
import type { Tree } from "../../labels/tree";
import type { ReviewMode } from "../../review/grid/reviewMode";
import type { SamplePoint } from "../answerWrites";
import { isOpen, type Labelling, shownLabel, suggestedLabel } from "../labelling";

type Page = {
  /** Those whose patches are drawn. No other point can be answered. */
  points: SamplePoint[];
  index: number;
  /** Whether the page asks for labels, or is for checking those that were given. */
  isAsking: boolean;
  isChanged: (point: SamplePoint) => boolean;
};

/** Returns what the grid's gestures do to points. `current` is the label that she has picked. */
export function labellingMode(
  { points, index, isAsking, isChanged }: Page,
  labelling: Labelling,
  tree: Tree,
  current: number | null,
): ReviewMode<SamplePoint> {
  const drawn = (chosen: SamplePoint[]) => chosen.filter((point) => points.includes(point));
  const give = (chosen: SamplePoint[], labelId: number | null) =>
    labelling.give(drawn(chosen), () => labelId, index);
  const suggested = (point: SamplePoint) => suggestedLabel(point, tree);
  const open = points.filter(isOpen);

  function acceptAll(chosen: SamplePoint[]) {
    if (current !== null) return give(chosen, current);
    // A stroke over the page confirms, and never replaces a label by a suggestion.
    const confirmed = drawn(chosen).filter((point) => isOpen(point) && suggested(point));
    if (confirmed.length) labelling.give(confirmed, suggested, index);
    else notify("Pick a label first, with its number key, or with L to find or make one.");
  }
  /** Only a click on one point takes back what she has just given it. */
  function toggle(chosen: SamplePoint[]) {
    const [only] = chosen;
    const isDone =
      isAsking &&
      chosen.length === 1 &&
      only?.own &&
      isChanged(only) &&
      (current === null || shownLabel(only, tree) === current);
    isDone ? give(chosen, null) : acceptAll(chosen);
  }
  function withdraw(point: SamplePoint) {
    point.own ? give([point], null) : notify("You have given this point no label.");
  }

  const unconfirmed = isAsking ? open.filter(suggested) : [];
  // A point that is passed over is a gap in the random sample, so Enter leaves none behind.
  const blank = isAsking ? open.length - unconfirmed.length : 0;
  const lacking = `${counted(blank, "point")} to label`;
  return {
    acceptAll,
    toggle,
    choose: (point, labelId) => give([point], labelId),
    onShift: "labels",
    finish: {
      label: blank
        ? lacking
        : unconfirmed.length
          ? `Confirm ${counted(unconfirmed.length, "suggestion")}, and go on`
          : "Go on",
      run: () => labelling.give(unconfirmed, suggested, index),
      obstacle: blank
        ? `This page has ${lacking} still. If you cannot tell what one is, point at it and press U.`
        : undefined,
    },
    onPage:
      current !== null && open.length
        ? [
            {
              keys: ["a"],
              shown: "A",
              label: `Label the other ${open.length}`,
              run: () => give(open, current),
            },
          ]
        : [],
    onPatch: [
      ["Space", "Label, or take back", (point) => toggle([point])],
      ["U", "Unclear: leave it out", (point) => labelling.withUnclear((id) => give([point], id))],
      ["X", "Take your label back", withdraw],
    ],
  };
}
