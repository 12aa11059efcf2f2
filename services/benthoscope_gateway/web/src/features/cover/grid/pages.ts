/** The pages of a survey's points, and their patches. */

import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { MAX_HOLDING } from "../../../lib/api/limits";
import { decodedJpeg, KEPT } from "../../../lib/api/pictures";
import { saved } from "../../../lib/outbox";
import type { Source } from "../../review/sources";
import type { SamplePoint } from "../answerWrites";
import { isOpen } from "../labelling";
import { asStored } from "../points";
import { type Fetched, inSurvey, withLabelsOf } from "../queries";

type PointPage = Fetched & Schemas["PointPage"];
export type PageRequest = Schemas["PointPageRequest"];
export type Patch = { square: Schemas["Square"]; picture: HTMLImageElement | null };

/** Whether such pages have points that are still to be labelled. */
export const asksForLabels = ({ kind }: PageRequest) => kind !== "answered" && kind !== "disputed";

async function pointsAfter(surveyId: number, request: PageRequest, held: SamplePoint[]) {
  if (held.length > MAX_HOLDING) return { items: [], held_by_others: 0 };
  return body(
    api.POST("/api/v1/cover-surveys/{survey_id}/page", {
      params: inSurvey(surveyId),
      body: { ...request, holding: held.map(({ id }) => id) },
    }),
  );
}

/** Returns the points of these pages that the server would hand out again. */
function heldOn(pages: PointPage[], request: PageRequest): SamplePoint[] {
  const shown = pages.flatMap(({ items, askedAt }) => items.map((each) => asStored(each, askedAt)));
  return asksForLabels(request) ? shown.filter(isOpen) : shown;
}

export function pointSource(surveyId: number, request: PageRequest): Source<PointPage> {
  async function fetch(earlier: PointPage[]): Promise<PointPage> {
    // The classifier learns from the page that she has just left.
    await saved();
    const askedAt = performance.now();
    const page = await pointsAfter(surveyId, request, heldOn(earlier, request));
    await withLabelsOf(page.items);
    return { ...page, askedAt };
  }
  return { fetch, goesOn: ({ items }) => items.length > 0, learns: true };
}

const fetchPatches = (surveyId: number, point_ids: number[], boost: boolean) =>
  body(
    api.POST("/api/v1/cover-surveys/{survey_id}/patches", {
      params: inSurvey(surveyId),
      body: { point_ids, boost },
    }),
  );

/** Reads patches by their points' ids. A point that was deleted meanwhile has none. */
export const patchesQuery = (surveyId: number, pointIds: number[], boost: boolean) =>
  queryOptions({
    ...KEPT,
    queryKey: ["point patches", pointIds, boost],
    async queryFn(): Promise<Map<number, Patch>> {
      const { items } = await fetchPatches(surveyId, pointIds, boost);
      const decoding = items.map(
        async ({ point_id, square, jpeg }): Promise<[number, Patch]> => [
          point_id,
          { square, picture: await decodedJpeg(jpeg) },
        ],
      );
      return new Map(await Promise.all(decoding));
    },
    enabled: pointIds.length > 0,
  });

/**
 * Has the server cut the patches that are likely to come next, while she looks at the last of
 * `pages`. The next page itself must wait, since its suggestions depend on her answers.
 */
export const cuttingAhead = (surveyId: number, request: PageRequest, pages: PointPage[]) =>
  queryOptions({
    queryKey: ["points ahead", pages.at(-1)?.askedAt],
    async queryFn() {
      const { items } = await pointsAfter(surveyId, request, heldOn(pages, request));
      const ids = items.map(({ id }) => id);
      if (ids.length) await fetchPatches(surveyId, ids, false);
      return null;
    },
    staleTime: "static",
    retry: false,
  });
