/** Puts her answers on regions back as they were. */

import { nanoid } from "nanoid";
import { can } from "../../lib/api/session";
import { defineUndo } from "../../lib/undo";
import { type Verdict, verdictOn } from "./answers";
import { isSameShape } from "./geometry";
import { isMine } from "./opinions";
import { edit, isKnown, type Region, regionOf, targetOf } from "./regions";
import { postVerdicts } from "./verdicts";
import type { VerdictWrite } from "./verdictWrites";

/**
 * The server ignores a reject that merely leaves a region on a page, if she has answered otherwise.
 * Where such a reject is brought back, as after a second look, her answer is cleared first.
 */
function madeEffective(verdict: Verdict): Verdict[] {
  const { region_id, region_key, reject_kind, overrule } = verdict;
  if (reject_kind !== "left_on_page" || overrule !== false) return [verdict];
  return [{ key: nanoid(), region_id, region_key, decision: "clear" }, verdict];
}

/** Stores verdicts and then shows their regions: what could not be stored must not look answered. */
export function apply(write: VerdictWrite, regions: Region[]): void {
  const regionKeys = regions.flatMap(({ added_by_key }) => added_by_key ?? []);
  const batch = { ...write.batch, verdicts: write.batch.verdicts.flatMap(madeEffective) };
  if (batch.verdicts.length) postVerdicts({ ...write, batch, regionKeys });
  edit(regions);
}

/** Returns the `overrule` with which an answer is restored: a ruling only if it was one. */
function earlierOverrule({ status, opinions }: Region): Pick<Verdict, "overrule"> {
  const mine = opinions.find(isMine);
  if (status === "disputed" || mine?.counts === false) return { overrule: false };
  return mine?.overrules && can("admin") ? { overrule: true } : {};
}

/** Returns the verdicts that make her answer what it is in this region. */
export function verdictsRestoring(region: Region): Verdict[] {
  const clear = verdictOn(region, { decision: "clear" });
  if (!region.own) return [clear];
  const { decision, label_ids, reject_kind, level, geometry } = region.own;
  // Her shape is given again only if it stood, perhaps under an automatic outline. Otherwise it
  // would replace a colleague's later one.
  const standing = [region.geometry, region.earlier_geometry];
  const stood = !!geometry && standing.some((each) => each && isSameShape(geometry, each));
  const answer = { decision, label_ids, reject_kind, level, ...(stood && region.own) };
  return [clear, { ...verdictOn(region, answer), ...earlierOverrule(region) }];
}

/** Returns a region as it was `earlier`, with what no verdict changes as it is now. */
export function asEarlier(earlier: Region): Region {
  if (!isKnown(earlier.ref)) return earlier;
  const { id, volume_id, tag_ids, note } = regionOf(earlier.ref);
  return { ...earlier, id, volume_id, tag_ids, note };
}

type VerdictStep = {
  jobId?: number;
  reshapes: boolean;
  /** Each region as it was, with the key of the verdict that changed it. */
  changes: { before: Region; key: string }[];
};

export const VERDICT_STEPS = defineUndo<VerdictStep>({
  name: "verdicts",
  revert({ jobId, reshapes, changes }) {
    const regions = changes.map(({ before }) => asEarlier(before));
    // Merely withdrawing her answer leaves a colleague's as it is, and needs no guard.
    const guards = changes
      .filter(({ before }) => before.own)
      .map(({ before, key }) => ({ ...targetOf(asEarlier(before)), key }));
    const batch = { job_id: jobId, verdicts: regions.flatMap(verdictsRestoring) };
    apply({ batch, reshapes, guards }, regions);
  },
});
