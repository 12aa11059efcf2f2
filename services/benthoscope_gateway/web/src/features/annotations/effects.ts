/** Shows what the server made of her verdicts, where others have answered too. */

import { create } from "zustand";
import type { Schemas } from "../../lib/api/client";
import { storageKey, useSession } from "../../lib/api/session";
import { onStored, waitingRegions } from "../../lib/outbox/outbox";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { knownTree } from "../labels/queries";
import { isDeliberate, listOpinions, othersOn } from "./opinions";
import { edit, regionsWithIds } from "./regions";

export type Outcome = Schemas["RegionOutcome"];

/** The regions that did not become what she said, the latest last. */
export const useIneffective = create<{ outcomes: Outcome[] }>(() => ({ outcomes: [] }));

export const dismissIneffective = () => useIneffective.setState({ outcomes: [] });

function note(fresh: Outcome[]): void {
  const ids = new Set(fresh.map(({ region_id }) => region_id));
  useIneffective.setState(({ outcomes }) => ({
    outcomes: [
      ...outcomes.filter(({ region_id }) => !ids.has(region_id)),
      ...fresh.filter(({ took_effect }) => !took_effect),
    ],
  }));
}

// Any open tab may be the one that sends her verdicts.
const otherTabs = new BroadcastChannel("benthoscope/outcomes");
otherTabs.onmessage = ({ data }) => {
  if (useSession.getState().current && data.key === storageKey("outcomes")) note(data.outcomes);
};

function announceRulings(stored: Schemas["Verdict"][], outcomes: Outcome[]): void {
  const ids = new Set(stored.filter(({ overrules }) => overrules).map((each) => each.region_id));
  const ruled = outcomes.filter(({ region_id }) => ids.has(region_id));
  const losers = ruled.flatMap(othersOn).filter((each) => !each.counts && isDeliberate(each));
  if (!losers.length) return;
  const others = listOpinions(losers, knownTree());
  notify(
    `As an admin, you have overruled others on ${counted(ruled.length, "region")} (${others}).`,
  );
}

onStored(({ items, outcomes: all }, sent) => {
  // A later verdict of hers is on its way, and its outcome will follow.
  const waiting = waitingRegions();
  // An undo that leads back into a dispute has done just what she meant.
  const isUndo = new Map(items.map((each, at) => [each.region_id, sent[at]?.overrule === false]));
  const outcomes = all
    .filter(({ region_id }) => !waiting.has(region_id))
    .map((each) => (isUndo.get(each.region_id) ? { ...each, took_effect: true } : each));
  if (!outcomes.length) return;
  const known = regionsWithIds(outcomes.map(({ region_id }) => region_id));
  edit(
    outcomes.flatMap(({ region_id, status, label_ids, opinions }) => {
      const region = known.get(region_id);
      return region ? { ...region, status, label_ids, opinions } : [];
    }),
  );
  note(outcomes);
  otherTabs.postMessage({ key: storageKey("outcomes"), outcomes });
  announceRulings(items, outcomes);
});
