/** The pages of a survey's points, and their patches. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { decodedJpeg, KEPT } from "../../../lib/api/pictures";
import { saved } from "../../../lib/outbox";
import type { Source } from "../../review/sources";
import { isOpen } from "../labelling";
import { asStored } from "../points";
import { type Fetched, inSurvey, withLabelsOf } from "../queries";

export type PointPage = Fetched & Schemas["PointPage"];
export type PageRequest = Schemas["PointPageRequest"];
export type Patch = { square: Schemas["Square"]; picture: HTMLImageElement | null };

const MAX_HOLDING = 2000;

/** Whether such pages have points that are still to be labelled. */
export const asksForLabels = ({ kind }: PageRequest) => kind !== "answered" && kind !== "disputed";

export function pointSource(surveyId: number, request: PageRequest): Source<PointPage> {
  async function fetch(earlier: PointPage[]): Promise<PointPage> {
    // The classifier learns from the page that she has just left.
    await saved();
    const shown = earlier.flatMap(({ items, askedAt }) => items.map((p) => asStored(p, askedAt)));
    const holding = (asksForLabels(request) ? shown.filter(isOpen) : shown).map(({ id }) => id);
    const askedAt = performance.now();
    if (holding.length > MAX_HOLDING) return { items: [], held_by_others: 0, askedAt };
    const page = await body(
      api.POST("/api/v1/cover-surveys/{survey_id}/page", {
        params: inSurvey(surveyId),
        body: { ...request, holding },
      }),
    );
    await withLabelsOf(page.items);
    return { ...page, askedAt };
  }
  return { fetch, goesOn: ({ items }) => items.length > 0, learns: true };
}

export const patchesQuery = (surveyId: number, point_ids: number[], boost: boolean) =>
  queryOptions({
    ...KEPT,
    queryKey: ["point patches", point_ids, boost],
    async queryFn(): Promise<Patch[]> {
      const { items } = await body(
        api.POST("/api/v1/cover-surveys/{survey_id}/patches", {
          params: inSurvey(surveyId),
          body: { point_ids, boost },
        }),
      );
      return Promise.all(
        items.map(async ({ square, jpeg }) => ({ square, picture: await decodedJpeg(jpeg) })),
      );
    },
    enabled: point_ids.length > 0,
  });
