/** Sends verdicts through the outbox. */

import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { hasStatus } from "../../lib/api/errors";
import { recountSoon } from "../../lib/api/queries";
import { can, session } from "../../lib/api/session";
import { defineWrite, outbox } from "../../lib/outbox";
import { showOutcomes } from "./effects";
import { mergeVerdicts, onlyVerdicts, type VerdictWrite, withoutReplaced } from "./verdictWrites";

// The server's Date header, by which its clock is compared with ours, can be this much behind.
const CLOCK_MARGIN_MS = 2000;

const VERDICTS = defineWrite<VerdictWrite, Schemas["StoredVerdicts"]>({
  name: "verdicts",
  noun: "verdict",
  count: ({ batch }) => batch.verdicts.length,
  send: ({ batch }, signal) => body(api.POST("/api/v1/verdicts", { body: batch, signal })),
  merge: mergeVerdicts,
  remainder: withoutReplaced,
  recheck,
  onStored({ batch }, reply) {
    const waiting = outbox()
      .waiting(VERDICTS)
      .flatMap((write) => write.batch.verdicts);
    showOutcomes(reply, batch.verdicts, waiting);
    recountSoon();
  },
});

export function postVerdicts(write: VerdictWrite): void {
  outbox().post(VERDICTS, write);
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
