/** Splitting and joining tracks. The server may refuse either, so both wait for its answer. */

import { createStore } from "zustand";
import { api, body } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { COUNTS, queryClient, readAnew } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { counted } from "../../../lib/ui/format";
import { notify } from "../../../lib/ui/notices";
import { defineUndo, Overtaken, recordOnceDone } from "../../../lib/undo";
import { idOf, regionsWithIds, reread, type Target } from "../../annotations/regions";
import { SIGHTINGS, sightingsQuery } from "./queries";

type Call = { action: "split" | "join"; region_ids: number[] };

/** Counts the splits and joins, for the lists that show each track once. */
export const rearrangements = createStore(() => 0);

async function send({ action, region_ids }: Call): Promise<void> {
  await saved();
  const { after } = await body(api.POST(`/api/v1/tracks/${action}`, { body: { region_ids } }));
  reread([...regionsWithIds(after.flat()).keys()]);
  rearrangements.setState((count) => count + 1);
  void readAnew([COUNTS]);
  await readAnew([SIGHTINGS]);
}

const TRACK_STEPS = defineUndo<Call>({
  name: "tracks",
  revert: (call) =>
    send(call).catch((error) => {
      throw hasStatus(error, 404, 409, 422) ? new Overtaken("these tracks") : error;
    }),
});

/** Makes some sightings a track of their own. `stayingId` is one of the others. */
export async function split(volumeId: number, leaving: number[], stayingId: number) {
  const undoing: Call = { action: "join", region_ids: [stayingId, ...leaving.slice(0, 1)] };
  const sending = send({ action: "split", region_ids: leaving });
  await recordOnceDone(sending, volumeId, TRACK_STEPS, undoing, { what: "the split of a track" });
}

export async function join(volumeId: number, first: Target, second: Target) {
  await saved();
  const [firstId, secondId] = await Promise.all([idOf(first), idOf(second)]);
  const joining = (await queryClient.fetchQuery(sightingsQuery(secondId))).map(({ id }) => id);
  if (joining.includes(firstId)) return notify("These two are one track already.");
  const undoing: Call = { action: "split", region_ids: joining };
  const sending = send({ action: "join", region_ids: [firstId, secondId] });
  await recordOnceDone(sending, volumeId, TRACK_STEPS, undoing, { what: "the join of two tracks" });
  notify(`Joined ${counted(joining.length, "sighting")} to the track. Z takes it back.`);
}
