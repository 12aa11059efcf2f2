/** What a classifier suggests for the regions of a page. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";

export type Suggestion = Schemas["Suggestion"];
/** By the id of the region. */
export type Suggestions = Map<number, Suggestion>;

/** For the likeliest labels, in their order. */
export const CHOICE_KEYS = ["Q", "W", "E"];
export const ANCESTOR_KEY = "R";

export const byRegion = (items: Suggestion[]): Suggestions =>
  new Map(items.map((item) => [item.region_id, item]));

/** Suggested in place of the likeliest label, when that is in doubt. */
export const ancestorIn = ({ suggested, choices, is_unknown }: Suggestion) =>
  is_unknown || suggested.label_id === choices[0]?.label_id ? undefined : suggested;

/** What looks like no known class gets no label unless she chooses one. */
export const labelIn = (suggestion?: Suggestion) =>
  suggestion && !suggestion.is_unknown ? suggestion.suggested.label_id : null;

/** They stay as they are within one `visit`, so that she confirms what she has seen. */
export const suggestionsQuery = (visit: string, region_ids: number[], level: string | null) =>
  queryOptions({
    queryKey: ["suggestions", visit, region_ids, level],
    queryFn: async () => {
      const request = api.POST("/api/v1/suggestions", { body: { region_ids, level } });
      return byRegion((await body(request)).items);
    },
    staleTime: "static",
  });
