/** Shows what the server made of her verdicts, where others have answered too. */

import { create } from "zustand";
import type { Schemas } from "../../lib/api/client";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { knownTree } from "../labels/queries";
import { isDeliberate, listOpinions, othersOpinionsOn } from "./opinions";
import { regionsWithIds, remember } from "./regions";

export type Outcome = Schemas["RegionOutcome"];

/** Holds the regions whose outcome differs from the user's answer, the latest last. */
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

function announceRulings(stored: Schemas["Verdict"][], outcomes: Outcome[]): void {
  const ids = new Set(stored.filter(({ overrules }) => overrules).map((each) => each.region_id));
  const ruled = outcomes.filter(({ region_id }) => ids.has(region_id));
  const losers = ruled
    .flatMap(othersOpinionsOn)
    .filter((each) => !each.counts && isDeliberate(each));
  if (!losers.length) return;
  const others = listOpinions(losers, knownTree());
  notify(
    `As an admin, you have overruled others on ${counted(ruled.length, "region")} (${others}).`,
  );
}

/** Applies the server's reply to the verdicts that were `sent`, while others are still `waiting`. */
export function showOutcomes(
  { items, outcomes: all }: Schemas["StoredVerdicts"],
  sent: Schemas["NewVerdict"][],
  waiting: Schemas["NewVerdict"][],
): void {
  // A later verdict of hers is on its way, and its outcome will follow.
  const answeredAgain = new Set(waiting.map(({ region_id }) => region_id));
  // An undo that leads back into a dispute has done just what she meant.
  const undoing = new Set(sent.filter(({ overrule }) => overrule === false).map(({ key }) => key));
  const isUndo = new Map(items.map(({ region_id, key }) => [region_id, undoing.has(key)]));
  const outcomes = all
    .filter(({ region_id }) => !answeredAgain.has(region_id))
    .map((each) => (isUndo.get(each.region_id) ? { ...each, took_effect: true } : each));
  if (!outcomes.length) return;
  const known = regionsWithIds(outcomes.map(({ region_id }) => region_id));
  remember(
    outcomes.flatMap(({ region_id, status, label_ids, opinions }) => {
      const region = known.get(region_id);
      return region ? { ...region, status, label_ids, opinions } : [];
    }),
  );
  note(outcomes);
  announceRulings(items, outcomes);
}
