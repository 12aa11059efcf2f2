/** Taking all of a page's suggestions at once. */

import { counted } from "../../lib/ui/format";
import type { Shortcut } from "../../lib/ui/keys";
import { notify } from "../../lib/ui/notices";
import type { Region } from "../annotations/regions";
import type { GridActions } from "./grid/useGridActions";
import { needsAnswer } from "./nearby";
import { labelIn } from "./suggestions";

export const isAccepted = ({ own, status }: Region) =>
  own?.decision === "accept" && status === "accepted";

/** Returns the shortcut that does so, if the page has suggestions. */
export function confirmingSuggestions(actions: GridActions): Shortcut[] {
  if (!actions.hasSuggestions) return [];
  const { tree } = actions;
  const suggested = (region: Region) => labelIn(actions.suggestionFor(region));

  /** A whole page may make labels finer, but never overrules one. */
  function isConfirmable(region: Region): boolean {
    const labelId = suggested(region);
    if (!labelId || actions.isChanged(region) || (region.own && !isAccepted(region))) return false;
    if (region.status !== "accepted") return region.status === "unreviewed" && needsAnswer(region);
    const { label_ids } = region;
    if (label_ids.some((id) => tree.covers(labelId, id))) return false;
    return !label_ids.length || label_ids.some((id) => tree.covers(id, labelId));
  }
  const confirmable = actions.regions.filter(isConfirmable);
  function run() {
    if (!confirmable.length) notify("No suggestion on this page adds to the answers that it has.");
    actions.give(confirmable, (region) => actions.renamed(region, suggested(region) ?? 0));
  }
  const label = `Confirm ${counted(confirmable.length, "suggestion")}`;
  return [{ keys: ["s"], shown: "S", label, run }];
}
