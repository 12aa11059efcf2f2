import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { accept } from "../annotations/editor";
import { keeping, labelling, labelsOf, showsLabel } from "../annotations/labelling";
import type { Region } from "../annotations/regions";
import { type ReviewMode, verdictKeys } from "./grid/reviewMode";
import type { GridActions } from "./grid/useGridActions";
import { needsAnswer } from "./nearby";
import { labelIn } from "./suggestions";

const isAccepted = ({ own, status }: Region) => own?.decision === "accept" && status === "accepted";

/**
 * Returns the mode for picking animals among proposals and candidates, and checking annotations.
 */
export function reviewing(actions: GridActions, isQueue: boolean, hasStage: boolean): ReviewMode {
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
  // Among annotations, no current label means none.
  const fallback = (region: Region) => (hasStage ? guess(region) : null);
  function acceptAll(chosen: Region[]) {
    const changing = chosen.filter((region) => !isAccepted(region) || current !== null);
    give(changing, (region) => {
      if (current !== null) return labelling(region, current, tree);
      return labelsOf(region).length ? keeping(region, tree) : accept(fallback(region));
    });
  }
  function toggle(chosen: Region[]) {
    const [first] = chosen;
    const isDropped = (region: Region) => !isAccepted(region) && actions.wasAccepted(region);
    if (first && current === null && isDropped(first))
      return actions.takeBack(chosen.filter(isDropped));
    const isDone = first && isAccepted(first) && (!current || showsLabel(first, current, tree));
    if (!isDone) return acceptAll(chosen);
    // Only on an open page will the rest still be rejected.
    give(chosen.filter(isAccepted), { decision: open.length ? "clear" : "reject" });
  }

  /** A whole page may make labels finer, but never overrules one. */
  function isConfirmable(region: Region): boolean {
    const labelId = actions.suggestionFor(region) && guess(region);
    if (!labelId || actions.isChanged(region) || (region.own && !isAccepted(region))) return false;
    if (region.status !== "accepted") return region.status === "unreviewed" && needsAnswer(region);
    const { label_ids } = region;
    if (label_ids.some((id) => tree.covers(labelId, id))) return false;
    return !label_ids.length || label_ids.some((id) => tree.covers(id, labelId));
  }
  const confirmable = regions.filter(isConfirmable);
  function confirm() {
    if (!confirmable.length) notify("No suggestion on this page adds to the answers that it has");
    give(confirmable, (region) => actions.renamed(region, guess(region) ?? 0));
  }

  // What a colleague has accepted stays so when it is left on the page.
  const rejectable = open.filter(({ status }) => status !== "accepted").length;
  const confirming = `Confirm ${counted(confirmable.length, "suggestion")}`;
  return {
    acceptAll,
    toggle,
    label(region, labelId) {
      give([region], labelling(region, labelId ?? fallback(region), tree));
    },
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
      ...(actions.hasSuggestions
        ? [{ keys: ["s"], shown: "S", label: confirming, run: confirm }]
        : []),
    ],
    onPatch: [
      ["Space", "Accept, or take back", (region) => toggle([region])],
      ...verdictKeys(actions),
    ],
  };
}
