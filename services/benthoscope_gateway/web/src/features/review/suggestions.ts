/** What a classifier suggests for the regions of a page. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";

export type Suggestion = Schemas["Suggestion"];
/** What is suggested, for a region or for anything else that a grid shows. */
export type Suggested = Pick<Suggestion, "choices" | "suggested" | "is_unknown">;
/** By the id of the region. */
export type Suggestions = Map<number, Suggestion>;

/** The keys that choose the likeliest labels, in their order. */
export const CHOICE_KEYS = ["Q", "W", "E"];
export const ANCESTOR_KEY = "R";

export const byRegion = (items: Suggestion[]): Suggestions =>
  new Map(items.map((item) => [item.region_id, item]));

/** Returns the ancestor that is suggested when the likeliest label is in doubt. */
export const ancestorIn = ({ suggested, choices, is_unknown }: Suggested) =>
  is_unknown || suggested.label_id === choices[0]?.label_id ? undefined : suggested;

/** Returns the suggested label, or none if the region looks like no known class. */
export const labelIn = (suggestion?: Suggestion) =>
  suggestion && !suggestion.is_unknown ? suggestion.suggested.label_id : null;

/** Reads suggestions once for each `visit`, so that the user confirms what she has seen. */
export const suggestionsQuery = (visit: string, region_ids: number[], level: string | null) =>
  queryOptions({
    queryKey: ["suggestions", visit, region_ids, level],
    queryFn: async () => {
      const request = api.POST("/api/v1/suggestions", { body: { region_ids, level } });
      return byRegion((await body(request)).items);
    },
    staleTime: "static",
  });
