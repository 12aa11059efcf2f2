/** What the writes that name several regions as their targets have in common. */

import type { Schemas } from "../../lib/api/client";
import { isKnown, refOf, type Target } from "./regions";

type TargetWrite = { targets: Target[] };

/** Returns the refused write for the targets that the newer one does not name, if there are any. */
export function withoutTargetsOf<W extends TargetWrite>(refused: W, newer: W): W | undefined {
  const targets = refused.targets.filter(({ ref }) => !newer.targets.some((t) => t.ref === ref));
  return targets.length ? { ...refused, targets } : undefined;
}

/** Returns the stored regions that are known here, and that no waiting write changes again. */
export function stillCurrent(stored: Schemas["Region"][], waiting: readonly TargetWrite[]) {
  const changedAgain = new Set(waiting.flatMap(({ targets }) => targets.map(({ ref }) => ref)));
  return stored.filter((item) => isKnown(refOf(item)) && !changedAgain.has(refOf(item)));
}
