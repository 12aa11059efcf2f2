/** A duty is what the grid's gestures mean as verdicts: one for each kind of review. */

import type { Shortcut } from "../../../lib/ui/keys";
import type { Answer } from "../../annotations/editor";
import { showsLabel } from "../../annotations/labelling";
import type { Region } from "../../annotations/regions";
import { labelIn } from "../suggestions";
import type { Sheet } from "./useGridPage";

export type PatchKey = [key: string, label: string, act: (region: Region) => void];

export type Duty = {
  /** A range, or Shift with the arrows. */
  acceptAll: (regions: Region[]) => void;
  /** A click or a drag. The first region decides whether all are accepted or taken back. */
  toggle: (regions: Region[]) => void;
  /** A label from the panel. */
  label: (region: Region, labelId: number | null) => void;
  /** One of the labels that are suggested for it. */
  choose: (region: Region, labelId: number) => void;
  /** What Enter does before it turns the page. */
  finish: { label: string; run: () => void };
  onPage: Shortcut[];
  onPatch: PatchKey[];
  /** A word on a tile. */
  flagOf?: (region: Region) => string | undefined;
};

export const verdictKeys = ({ mark }: Sheet): PatchKey[] => [
  ["X", "Reject", (region) => mark(region, "reject")],
  ["U", "Unsure", (region) => mark(region, "unsure")],
];

/** For regions that are accepted already. Without a current label, they get the suggested one. */
export function relabelling(sheet: Sheet, answerFor: (region: Region, labelId: number) => Answer) {
  function give(regions: Region[], labelId: number | null) {
    const meant = (region: Region) => labelId ?? labelIn(sheet.suggestionFor(region));
    sheet.give(regions.filter(meant), (region) => answerFor(region, meant(region) ?? 0));
  }
  const { current, tree } = sheet;
  const label = (region: Region, labelId: number | null) => give([region], labelId);
  return {
    giveSuggested: (regions: Region[]) => give(regions, null),
    acceptAll: (regions: Region[]) => give(regions, current),
    toggle(regions: Region[]) {
      const [first] = regions;
      const isDone =
        first && sheet.isChanged(first) && (current === null || showsLabel(first, current, tree));
      isDone ? sheet.takeBack(regions) : give(regions, current);
    },
    label,
    choose: label,
  };
}
