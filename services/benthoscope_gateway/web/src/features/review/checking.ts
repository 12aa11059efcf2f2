/** The gestures among annotations. None of the mouse's deletes anything. */

import { notify } from "../../lib/ui/notices";
import { accept } from "../annotations/editor";
import { keeping, labelling, labelsOf, showsLabel } from "../annotations/labelling";
import { isInBulk } from "../annotations/opinions";
import type { Region } from "../annotations/regions";
import { confirmingSuggestions } from "./confirming";
import type { ReviewMode } from "./grid/reviewMode";
import type { GridActions } from "./grid/useGridActions";

/** What key 0 stands for. */
export const SELECTING = "None: a click selects";

const isAnnotation = ({ status }: Region) => status === "accepted";
/** Accepting one that is only the model's makes it hers. */
const isSettled = (region: Region) => isAnnotation(region) && !isInBulk(region);

/** Returns the mode in which a click gives the current label, or selects if there is none. */
export function checking(actions: GridActions): ReviewMode {
  const { tree, current, give } = actions;
  const isDeleted = (region: Region) =>
    region.own?.decision === "reject" && actions.wasAccepted(region);
  function acceptAll(chosen: Region[]) {
    if (current === null) {
      const open = chosen.filter((region) => !isSettled(region) && !isDeleted(region));
      return give(open, (region) => keeping(region, tree));
    }
    const isDone = (region: Region) => isSettled(region) && showsLabel(region, current, tree);
    // A stroke that passes over what she has just deleted does not bring that back.
    const changing = chosen.filter(
      (each) => !isDone(each) && (chosen.length < 2 || !isDeleted(each)),
    );
    give(changing, (region) => labelling(region, current, tree));
  }
  function acceptOrRestore(chosen: Region[]) {
    if (current === null && chosen.every(isSettled)) notify("Pick a label first.");
    else if (current === null && chosen.some(isDeleted)) actions.takeBack(chosen.filter(isDeleted));
    else acceptAll(chosen);
  }
  function remove(chosen: Region[]) {
    const left = chosen.filter(({ own }) => own?.decision !== "reject");
    give(left, { decision: "reject" });
  }
  function unlabel(chosen: Region[]) {
    give(
      chosen.filter((region) => isAnnotation(region) && labelsOf(region).length),
      accept(null),
    );
  }
  return {
    selects: current === null,
    acceptAll,
    toggle: acceptAll,
    choose: (region, labelId) => give([region], actions.renamed(region, labelId)),
    finish: { label: "Go on", run() {} },
    onPage: confirmingSuggestions(actions),
    onPatch: [["U", "Unsure", (region) => actions.mark(region, "unsure")]],
    onChosen: [
      {
        key: "Space",
        label: current ? "Give the label" : "Accept or restore",
        run: acceptOrRestore,
      },
      { key: "X", label: "Delete", run: remove },
      { key: "O", label: "Take the label off", run: unlabel, keyOnly: true },
    ],
  };
}
