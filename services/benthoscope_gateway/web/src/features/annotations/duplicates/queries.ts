import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { COUNTS, queryClient } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { defineUndo, Overtaken } from "../../../lib/undo";
import { fetchRegion } from "../regions";

export type State = Schemas["DuplicateState"];
export type Action = "merge" | "keep-apart" | "undo";
export type Call = [action: Action, regionIds: number[]];

const BATCH = 200;

/** Reads the first groups once for each `visit`, so that the list does not change during work. */
export const groupsQuery = (volume_id: number, state: State, visit: string) =>
  queryOptions({
    queryKey: ["duplicates", volume_id, state, visit],
    async queryFn() {
      await saved();
      const params = { path: { volume_id }, query: { state, limit: BATCH } };
      return body(api.GET("/api/v1/volumes/{volume_id}/duplicates", { params }));
    },
    staleTime: "static",
    gcTime: 0,
  });

export async function send(calls: Call[]): Promise<void> {
  for (const [action, region_ids] of calls) {
    if (region_ids.length > 1)
      await body(api.POST(`/api/v1/duplicates/${action}`, { body: { region_ids } }));
  }
  void queryClient.invalidateQueries({ queryKey: [COUNTS] });
}

/** `merged` has those of the regions that her decision left merged into another. */
type DuplicateStep = { calls: Call[]; regionIds: number[]; merged: number[] };

export const DUPLICATE_STEPS = defineUndo<DuplicateStep>({
  name: "duplicates",
  async revert({ calls, regionIds, merged }) {
    await saved();
    const regions = await Promise.all(regionIds.map((id) => fetchRegion(id)));
    const isAsLeft = regions.every(
      ({ id, status }) => (status === "merged") === merged.includes(id),
    );
    if (!isAsLeft) throw new Overtaken("these duplicates");
    await send(calls);
  },
});
