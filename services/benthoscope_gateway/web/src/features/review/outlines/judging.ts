import { can } from "../../../lib/api/session";
import { decideOutlines, type OutlineState, outlineStateOf } from "../../annotations/outlines";
import type { Region } from "../../annotations/regions";
import type { ReviewMode } from "../grid/reviewMode";
import type { GridActions } from "../grid/useGridActions";

const FLAGS = { automatic: undefined, confirmed: "confirmed", refused: "refused" };

/** Returns the mode in which she refuses the bad outlines, and Enter confirms the others. */
export function judgingOutlines({ editor, regions, pageIndex }: GridActions): ReviewMode {
  const decide = (chosen: Region[], state: OutlineState) =>
    decideOutlines(
      editor,
      chosen.map(({ ref }) => ref),
      state,
      pageIndex,
    );
  const isRefused = (region: Region) => outlineStateOf(region) === "refused";
  function refuse(chosen: Region[]) {
    if (!chosen.every(isRefused)) decide(chosen, "refused");
  }
  function toggle(chosen: Region[]) {
    if (chosen.length === 1 && chosen.every(isRefused)) decide(chosen, "automatic");
    else refuse(chosen);
  }
  const open = regions.filter(
    (region) => can("annotator") && outlineStateOf(region) === "automatic",
  );
  return {
    acceptAll: refuse,
    toggle,
    onShift: "refuses",
    finish: {
      label: open.length ? `Confirm the other ${open.length}, and go on` : "Go on",
      run: () => decide(open, "confirmed"),
    },
    onPage: [],
    onPatch: [["Space", "Refuse, or take back", (region) => toggle([region])]],
    flagOf: (region) => FLAGS[outlineStateOf(region)],
    dims: isRefused,
  };
}
