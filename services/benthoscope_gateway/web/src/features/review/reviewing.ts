import { can } from "../../lib/api/session";
import { notify } from "../../lib/ui/notices";
import { accept } from "../annotations/editor";
import { keeping, labelling, labelsOf, showsLabel } from "../annotations/labelling";
import type { Region } from "../annotations/regions";
import { confirmingSuggestions, isAccepted } from "./confirming";
import { type ReviewMode, verdictKeys } from "./grid/reviewMode";
import type { GridActions } from "./grid/useGridActions";
import { needsAnswer } from "./nearby";
import { labelIn } from "./suggestions";

/** Returns the mode for picking animals among proposals and candidates. */
export function reviewing(actions: GridActions, isQueue: boolean): ReviewMode {
  const { regions, tree, current, give } = actions;
  // Outside the queue, what others have answered is shown as a result, not asked about.
  const open = regions.filter(
    (region) =>
      can("annotator") && needsAnswer(region) && (isQueue || region.status === "unreviewed"),
  );

  function guess(region: Region): number | null {
    const suggestion = actions.suggestionFor(region);
    return suggestion ? labelIn(suggestion) : tree.atLevel(region.predicted_label_id);
  }
  const isDone = (region: Region) =>
    isAccepted(region) && (current === null || showsLabel(region, current, tree));
  function acceptAll(chosen: Region[]) {
    give(
      chosen.filter((region) => !isDone(region)),
      (region) => {
        if (current !== null) return labelling(region, current, tree);
        return labelsOf(region).length ? keeping(region, tree) : accept(guess(region));
      },
    );
  }
  /** Only a click on one patch takes an accept back. A drag always accepts. */
  function toggle(chosen: Region[]) {
    const [only] = chosen;
    if (!only || chosen.length > 1) return acceptAll(chosen);
    if (current === null && !isAccepted(only) && actions.wasAccepted(only))
      return actions.takeBack(chosen);
    if (!isDone(only)) return acceptAll(chosen);
    // What was an annotation before is never deleted by a click. If she has relabelled it, a second
    // click changes nothing.
    if (actions.wasAccepted(only) || (!isQueue && !actions.isChanged(only)))
      return notify("This is an annotation. To delete it, point at it and press X.");
    // Only on an open page will the rest still be rejected.
    give(chosen, { decision: open.length ? "clear" : "reject" });
  }

  // What a colleague has accepted stays so when it is left on the page.
  const rejectable = open.filter(({ status }) => status !== "accepted").length;
  return {
    acceptAll,
    toggle,
    choose: (region, labelId) => give([region], actions.renamed(region, labelId)),
    finish: {
      label: rejectable ? `Reject the other ${rejectable}, and go on` : "Go on",
      run: () => actions.record(open, { decision: "reject", reject_kind: "left_on_page" }),
    },
    onPage: [
      {
        keys: ["a"],
        shown: "A",
        label: "Accept the rest",
        run: () => acceptAll(open),
        keyOnly: actions.hasSuggestions,
      },
      ...confirmingSuggestions(actions),
    ],
    onPatch: [
      ["Space", "Accept, or take back", (region) => toggle([region])],
      ...verdictKeys(actions),
    ],
  };
}
