/** Sends verdicts through the outbox. */

import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { hasStatus } from "../../lib/api/errors";
import { recountSoon } from "../../lib/api/queries";
import { can, session } from "../../lib/api/session";
import { defineWrite, outbox } from "../../lib/outbox";
import { counted } from "../../lib/ui/format";
import { sayOvertaken } from "../../lib/undo";
import { showOutcomes } from "./effects";
import { idOf, refOf, reread } from "./regions";
import { mergeVerdicts, onlyVerdicts, type VerdictWrite, withoutReplaced } from "./verdictWrites";

// The server's Date header, by which its clock is compared with ours, can be this much behind.
const CLOCK_MARGIN_MS = 2000;

/** `spared` has the ids of the regions that an undo has left alone, or 0 where that is unknown. */
type Reply = Schemas["StoredVerdicts"] & { spared?: number[] };

const VERDICTS = defineWrite<VerdictWrite, Reply>({
  name: "verdicts",
  noun: "verdict",
  count: ({ batch }) => batch.verdicts.length,
  async send({ batch, guards = [] }, signal) {
    const guardOf = guardFinder(guards);
    const verdicts = batch.verdicts.map((verdict) => ({
      ...verdict,
      unless_answered_since: guardOf(verdict)?.key,
    }));
    const stored = await body(
      api.POST("/api/v1/verdicts", { body: { ...batch, verdicts }, signal }),
    );
    const keys = new Set(stored.items.map(({ key }) => key));
    const spared = new Set(
      verdicts.flatMap((each) => (keys.has(each.key) ? [] : (guardOf(each) ?? []))),
    );
    // The batch is stored, so a region that cannot be found must not make it count as refused.
    const ids = await Promise.all([...spared].map((guard) => idOf(guard).catch(() => 0)));
    return { ...stored, spared: ids };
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
    if (spared.length) sayOvertaken(counted(spared.length, "region"));
    // An undo shows regions as they were, which misses what others have done meanwhile.
    const stale = reshapes ? items : guards ? outcomes : [];
    reread([...stale.map(({ region_id }) => region_id), ...spared.filter(Boolean)]);
    recountSoon();
  },
});

export function postVerdicts(write: VerdictWrite): void {
  outbox().post(VERDICTS, write);
}

type Guard = NonNullable<VerdictWrite["guards"]>[number];

/** Returns a function that gives the guard of a verdict's region, if that has one. */
function guardFinder(guards: Guard[]) {
  const byId = new Map(guards.map((guard) => [guard.id, guard]));
  const byRef = new Map(guards.map((guard) => [guard.ref, guard]));
  return ({ region_id, region_key = null }: Schemas["NewVerdict"]) =>
    region_id ? byId.get(region_id) : byRef.get(refOf({ id: 0, added_by_key: region_key }));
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
