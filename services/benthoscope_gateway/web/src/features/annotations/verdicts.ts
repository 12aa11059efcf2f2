/** Sends verdicts through the outbox. */

import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { hasStatus } from "../../lib/api/errors";
import { recountSoon } from "../../lib/api/queries";
import { can, session } from "../../lib/api/session";
import { defineWrite, outbox } from "../../lib/outbox";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { Overtaken } from "../../lib/undo";
import { showOutcomes } from "./effects";
import { isDeliberate } from "./opinions";
import { idOf, refOf, reread } from "./regions";
import { mergeVerdicts, onlyVerdicts, type VerdictWrite, withoutReplaced } from "./verdictWrites";

// The server's Date header, by which its clock is compared with ours, can be this much behind.
const CLOCK_MARGIN_MS = 2000;

/** `spared` has the ids of the regions that an undo has left alone. */
type Reply = Schemas["StoredVerdicts"] & { spared?: number[] };

const VERDICTS = defineWrite<VerdictWrite, Reply>({
  name: "verdicts",
  noun: "verdict",
  count: ({ batch }) => batch.verdicts.length,
  async send({ batch, guards = [] }, signal) {
    const spared = (await Promise.all(guards.map(ifAnsweredSince))).flat();
    const isSpared = ({ region_id, region_key }: Schemas["NewVerdict"]) =>
      spared.some(
        ({ id, ref }) =>
          id === region_id || ref === refOf({ id: 0, added_by_key: region_key ?? null }),
      );
    const verdicts = batch.verdicts.filter((verdict) => !isSpared(verdict));
    const stored = await body(
      api.POST("/api/v1/verdicts", { body: { ...batch, verdicts }, signal }),
    );
    return { ...stored, spared: spared.map(({ id }) => id) };
  },
  merge: mergeVerdicts,
  remainder: withoutReplaced,
  recheck,
  onStored({ batch, reshapes, guards }, reply) {
    const waiting = outbox()
      .waiting(VERDICTS)
      .flatMap((write) => write.batch.verdicts);
    showOutcomes(reply, batch.verdicts, waiting);
    const { items, outcomes = [], spared = [] } = reply;
    if (spared.length) notify(new Overtaken(counted(spared.length, "region")).message);
    // An undo shows regions as they were, which misses what others have done meanwhile.
    const stale = reshapes ? items : guards ? outcomes : [];
    reread([...stale.map(({ region_id }) => region_id), ...spared]);
    recountSoon();
  },
});

export function postVerdicts(write: VerdictWrite): void {
  outbox().post(VERDICTS, write);
}

type Guard = NonNullable<VerdictWrite["guards"]>[number];

/** Returns the guard with its region's id if a colleague has answered since, and else nothing. */
async function ifAnsweredSince(guard: Guard): Promise<Guard[]> {
  try {
    const path = { region_id: await idOf(guard) };
    const verdicts = await everyItem((query) =>
      api.GET("/api/v1/regions/{region_id}/verdicts", { params: { path, query } }),
    );
    const at = verdicts.findIndex(({ key }) => key === guard.key);
    const theirs = verdicts.slice(at + 1).filter(({ agent_id }) => agent_id !== session().agent.id);
    return at >= 0 && theirs.some(isDeliberate) ? [{ ...guard, id: path.region_id }] : [];
  } catch (error) {
    // A region that she drew and deleted is in no list, so nobody else can have answered it.
    if (hasStatus(error, 404)) return [];
    throw error;
  }
}

/** Returns the region's verdicts that were stored after a time on this computer's clock. */
async function verdictsSince(region_id: number, sinceMs: number): Promise<Schemas["Verdict"][]> {
  let serverAheadMs = 0;
  const verdicts = await everyItem(async (query) => {
    const params = { path: { region_id }, query };
    const reply = await api.GET("/api/v1/regions/{region_id}/verdicts", { params });
    const date = reply.response.headers.get("Date");
    if (date) serverAheadMs = Date.parse(date) - Date.now();
    return reply;
  }).catch((error) => {
    if (hasStatus(error, 404)) return [];
    throw error;
  });
  const cutoffMs = sinceMs + serverAheadMs + CLOCK_MARGIN_MS;
  return verdicts.filter(({ created_at }) => Date.parse(created_at) > cutoffMs);
}

/**
 * Leaves out the verdicts on regions that the user has answered since, in any browser. Where only a
 * colleague has answered since, an admin's old verdict is sent without overruling theirs.
 */
async function recheck(refused: VerdictWrite, refusedAtMs: number) {
  const current: Schemas["NewVerdict"][] = [];
  for (const verdict of refused.batch.verdicts) {
    const newer = verdict.region_id ? await verdictsSince(verdict.region_id, refusedAtMs) : [];
    if (newer.some(({ agent_id }) => agent_id === session().agent.id)) continue;
    current.push(newer.length && can("admin") ? { ...verdict, overrule: false } : verdict);
  }
  return onlyVerdicts(refused, current);
}
