/** A review mode says which verdicts the grid's gestures give. Each kind of review has one. */

import type { Shortcut } from "../../../lib/ui/keys";
import type { Answer } from "../../annotations/editor";
import { showsLabel } from "../../annotations/labelling";
import type { Region } from "../../annotations/regions";
import { labelIn } from "../suggestions";
import type { GridActions } from "./useGridActions";

export type PatchKey<Item = Region> = [key: string, label: string, act: (region: Item) => void];

/** Acts on the selected regions, or without a selection on the one that she points at. */
export type ChosenKey<Item = Region> = {
  key: string;
  label: string;
  run: (regions: Item[]) => void;
  /** It gets no button beside a selection. */
  keyOnly?: boolean;
};

export type ReviewMode<Item = Region> = {
  /** Clicks and drags select regions, and give no verdict. */
  selects?: boolean;
  /** Handles a range, or Shift with the arrows. */
  acceptAll: (regions: Item[]) => void;
  /** Handles a click or a drag. */
  toggle: (regions: Item[]) => void;
  /** Gives one of the labels that are suggested for the region. */
  choose?: (region: Item, labelId: number) => void;
  /** What Enter does before it turns the page. With an `obstacle`, it only says that sentence. */
  finish: { label: string; run: () => void; obstacle?: string };
  onPage: Shortcut[];
  onPatch: PatchKey<Item>[];
  onChosen?: ChosenKey<Item>[];
  /** What Shift with the arrows does, if it does not accept. */
  onShift?: string;
  /** Returns a warning to show on the region's tile. */
  flagOf?: (region: Item) => string | undefined;
  /** Returns whether to darken the region's tile, as that of a rejected one is. */
  dims?: (region: Item) => boolean;
};

export const verdictKeys = ({ mark }: GridActions): PatchKey[] => [
  ["X", "Reject", (region) => mark(region, "reject")],
  ["U", "Unsure", (region) => mark(region, "unsure")],
];

/** Returns gestures that give accepted regions the current label, or else the suggested one. */
export function relabelling(
  actions: GridActions,
  answerFor: (region: Region, labelId: number) => Answer,
) {
  function give(regions: Region[], labelId: number | null) {
    const meant = (region: Region) => labelId ?? labelIn(actions.suggestionFor(region));
    actions.give(regions.filter(meant), (region) => answerFor(region, meant(region) ?? 0));
  }
  const { current, tree } = actions;
  return {
    giveSuggested: (regions: Region[]) => give(regions, null),
    acceptAll: (regions: Region[]) => give(regions, current),
    toggle(regions: Region[]) {
      const [first] = regions;
      const isDone =
        first &&
        regions.length === 1 &&
        actions.isChanged(first) &&
        (current === null || showsLabel(first, current, tree));
      isDone ? actions.takeBack(regions) : give(regions, current);
    },
    choose: (region: Region, labelId: number) => give([region], labelId),
  };
}
