/** The pages and the gestures of a split. */

import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { notify } from "../../../lib/ui/notices";
import { replacing } from "../../annotations/labelling";
import { load, type Region, regionOf } from "../../annotations/regions";
import { type ReviewMode, relabelling } from "../../review/grid/reviewMode";
import type { GridActions } from "../../review/grid/useGridActions";
import type { Page, Source } from "../../review/sources";
import { byRegion } from "../../review/suggestions";

const MAX_HOLDING = 10_000;

/** `workState` changes whenever more annotations may have been prepared. */
export function splitSource(
  volume_id: number,
  request: Schemas["SplitRequest"] & { holding: number[] },
  workState: string,
  onSorted: (split: Omit<Schemas["Split"], "items">) => void,
): Source {
  const isSorted = ({ suggestions }: Page) => !!suggestions?.size;
  /** What she passed over while she chose examples comes back once it can be sorted. */
  async function fetch(earlier: Page[]): Promise<Page> {
    const page = await after(earlier.filter(isSorted));
    return isSorted(page) || earlier.every(isSorted) ? page : after(earlier);
  }
  async function after(earlier: Page[]): Promise<Page> {
    const skipped = earlier
      .flatMap(({ refs }) => refs.map(regionOf))
      .filter(({ label_ids }) => label_ids.includes(request.label_id))
      .map(({ id }) => id);
    const holding = [...skipped, ...request.holding].slice(-MAX_HOLDING);
    const { refs, guesses, ...split } = await load(async () => {
      const { items, ...counts } = await body(
        api.POST("/api/v1/volumes/{volume_id}/split", {
          params: { path: { volume_id } },
          body: { ...request, holding },
        }),
      );
      return { ...counts, guesses: items, items: items.map(({ region }) => region) };
    });
    onSorted(split);
    const suggestions = guesses.flatMap(({ region, choices }) =>
      choices[0] ? { region_id: region.id, choices, suggested: choices[0], is_unknown: false } : [],
    );
    return { refs, suggestions: byRegion(suggestions), jobState: workState, more: refs.length > 0 };
  }
  return { fetch, goesOn: (last) => last.more || last.jobState !== workState, learns: true };
}

type Splitting = {
  coarse: number;
  /** The ids of the regions that she cannot tell. They keep the coarse label. */
  undecided: number[];
  setUndecided: (regionId: number, isUndecided: boolean) => void;
  sortAgain: () => void;
};

export function splitting(
  actions: GridActions,
  { coarse, undecided, setUndecided, sortAgain }: Splitting,
): ReviewMode {
  const gestures = relabelling(actions, (region, labelId) =>
    replacing(region, labelId, (id) => actions.tree.covers(coarse, id)),
  );
  const isUndecided = (region: Region) =>
    undecided.includes(region.id) && !actions.isChanged(region);
  const rest = actions.regions.filter(
    (region) =>
      can("annotator") &&
      actions.suggestionFor(region) &&
      !actions.isChanged(region) &&
      !isUndecided(region),
  );
  function toggle(regions: Region[]) {
    const hasNoLabel = actions.current === null && !actions.hasSuggestions;
    if (hasNoLabel && !regions.some(actions.isChanged)) notify("Pick a finer label first");
    else gestures.toggle(regions);
  }
  function toggleUntold(region: Region) {
    const was = isUndecided(region);
    setUndecided(region.id, !was);
    actions.takeBack([region], () => setUndecided(region.id, was));
  }
  return {
    ...gestures,
    toggle,
    finish: {
      label: rest.length ? `Confirm the other ${rest.length}, and go on` : "Go on",
      run: () => gestures.giveSuggested(rest),
    },
    onPage: [{ keys: ["o"], shown: "O", label: "Sort again", run: sortAgain }],
    onPatch: [
      ["Space", "Label, or take back", (region) => toggle([region])],
      ["U", "Cannot tell", toggleUntold],
      ["X", "Reject", (region) => actions.mark(region, "reject")],
    ],
    flagOf: (region) => (isUndecided(region) ? "cannot tell" : undefined),
  };
}
