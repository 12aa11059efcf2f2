import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { COUNTS, queryClient } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { defineUndo, Overtaken, orOvertaken } from "../../../lib/undo";

export type State = Schemas["DuplicateState"];
type Action = "merge" | "keep-apart" | "undo";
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

async function sendCalls(calls: Call[], expected_merged_ids?: number[]): Promise<void> {
  for (const [action, region_ids] of calls) {
    if (region_ids.length > 1)
      await body(
        api.POST(`/api/v1/duplicates/${action}`, { body: { region_ids, expected_merged_ids } }),
      );
  }
  void queryClient.invalidateQueries({ queryKey: [COUNTS] });
}

export const send = (calls: Call[]) => sendCalls(calls);

/** One call takes a decision back. `merged` has the regions that it left merged into another. */
type DuplicateStep = { calls: Call[]; merged: number[] };

export const DUPLICATE_STEPS = defineUndo<DuplicateStep>({
  name: "duplicates",
  async revert({ calls, merged }) {
    await saved();
    const outcome = await orOvertaken(sendCalls(calls, merged));
    if (outcome === "overtaken") throw new Overtaken("these duplicates");
  },
});
