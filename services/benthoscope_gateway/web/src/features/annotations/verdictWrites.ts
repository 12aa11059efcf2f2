/** Joins and trims the batches of verdicts that wait in the outbox. */

import type { Schemas } from "../../lib/api/client";
import { MAX_BATCH } from "../../lib/api/limits";
import type { Target } from "./regions";

type Verdict = Schemas["NewVerdict"];

export type VerdictWrite = {
  batch: Schemas["VerdictBatch"];
  /** The keys of those of its regions that were drawn by hand. Older verdicts may name them so. */
  regionKeys?: string[];
  /** It changes shapes, so its regions are read again once it is stored. */
  reshapes?: boolean;
  /** Of an undo: the regions to leave alone if a colleague has answered after the verdict `key`. */
  guards?: (Target & { key: string })[];
};

export function mergeVerdicts(first: VerdictWrite, second: VerdictWrite): VerdictWrite | undefined {
  const verdicts = [...first.batch.verdicts, ...second.batch.verdicts];
  if (verdicts.length > MAX_BATCH || first.batch.job_id !== second.batch.job_id) return undefined;
  if (first.guards || second.guards) return undefined;
  return { batch: { ...first.batch, verdicts }, reshapes: first.reshapes || second.reshapes };
}

/** Returns the write with these verdicts in place of its own, or undefined if there are none. */
export function onlyVerdicts(write: VerdictWrite, verdicts: Verdict[]): VerdictWrite | undefined {
  return verdicts.length ? { ...write, batch: { ...write.batch, verdicts } } : undefined;
}

const regionName = ({ region_id, region_key, key }: Verdict) => region_id ?? region_key ?? key;

/** Returns the refused verdicts on the regions that the newer write does not answer. */
export function withoutReplaced(refused: VerdictWrite, newer: VerdictWrite) {
  const answered = new Set([...newer.batch.verdicts.map(regionName), ...(newer.regionKeys ?? [])]);
  const left = refused.batch.verdicts.filter((verdict) => !answered.has(regionName(verdict)));
  return onlyVerdicts(refused, left);
}
