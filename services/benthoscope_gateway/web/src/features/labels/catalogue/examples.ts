/** The annotations that are starred as examples of their labels. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../../lib/api/client";
import { readAnew } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { LABELS } from "../queries";

export type Example = Schemas["Region"];

// It is read when a view opens or the tree changes. After every verdict would be too often.
const examplesQuery = queryOptions({
  queryKey: [LABELS, "examples"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/examples", { params: { query } })),
});
const NONE: Example[] = [];

export const useExamples = () => useQuery(examplesQuery).data ?? NONE;

export const examplesOf = (examples: Example[], labelId: number) =>
  examples.filter(({ label_ids }) => label_ids.includes(labelId));

export async function setStars(regionIds: number[], isStarred: boolean): Promise<void> {
  // The verdict that made it an annotation may still be on its way.
  await saved();
  try {
    for (const region_id of regionIds) {
      const params = { path: { region_id } };
      const send = isStarred ? api.PUT : api.DELETE;
      await body(send("/api/v1/regions/{region_id}/star", { params }));
    }
  } finally {
    await readAnew(examplesQuery.queryKey);
  }
}
