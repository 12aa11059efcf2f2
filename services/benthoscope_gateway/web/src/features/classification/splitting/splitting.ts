/** The pages and the gestures of a split. */

import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { notify } from "../../../lib/ui/notices";
import { replacing } from "../../annotations/labelling";
import { load, type Region, regionOf } from "../../annotations/regions";
import { type Duty, relabelling } from "../../review/grid/reviewMode";
import type { Sheet } from "../../review/grid/useGridPage";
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
  untold: number[];
  setUntold: (regionId: number, isUntold: boolean) => void;
  sortAgain: () => void;
};

export function splitting(sheet: Sheet, { coarse, untold, setUntold, sortAgain }: Splitting): Duty {
  const gestures = relabelling(sheet, (region, labelId) =>
    replacing(region, labelId, (id) => sheet.tree.covers(coarse, id)),
  );
  const isUntold = (region: Region) => untold.includes(region.id) && !sheet.isChanged(region);
  const rest = sheet.regions.filter(
    (region) =>
      can("annotator") &&
      sheet.suggestionFor(region) &&
      !sheet.isChanged(region) &&
      !isUntold(region),
  );
  function toggle(regions: Region[]) {
    const hasNoLabel = sheet.current === null && !sheet.hasSuggestions;
    if (hasNoLabel && !regions.some(sheet.isChanged)) notify("Pick a finer label first");
    else gestures.toggle(regions);
  }
  function toggleUntold(region: Region) {
    const was = isUntold(region);
    setUntold(region.id, !was);
    sheet.takeBack([region], () => setUntold(region.id, was));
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
      ["X", "Reject", (region) => sheet.mark(region, "reject")],
    ],
    flagOf: (region) => (isUntold(region) ? "cannot tell" : undefined),
  };
}
