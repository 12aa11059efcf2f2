/** What giving a label means for the labels that a region has already. */

import type { Tree } from "../labels/tree";
import { type Answer, accept } from "./editor";
import type { Region } from "./regions";

/** Returns the region's labels. A disputed region has none, so the user's own are returned. */
export const labelsOf = ({ label_ids, own }: Region) =>
  label_ids.length ? label_ids : (own?.label_ids ?? []);

/**
 * Returns an accept that keeps the labels. A reviewer who works at family level confirms only the
 * family, so an expert's species stays, and is not recorded under her name.
 */
export function keeping(region: Region, tree: Tree): Answer {
  if (!tree.level) return { decision: "accept", label_ids: labelsOf(region) };
  const [shown, own] = [tree.allAtLevel(labelsOf(region)), region.own?.label_ids ?? []];
  const hers = own.filter((id) => tree.allAtLevel([id]).every((at) => shown.includes(at)));
  const others = shown.filter((id) => !tree.allAtLevel(hers).includes(id));
  return { decision: "accept", label_ids: [...hers, ...others], level: tree.level };
}

export const showsLabel = (region: Region, labelId: number | null, tree: Tree) =>
  labelsOf(region).some((id) => tree.atLevel(id) === labelId);

/** Returns an accept with only this label. Finer labels that the review level hides are kept. */
export function labelling(region: Region, labelId: number | null, tree: Tree): Answer {
  return tree.level && showsLabel(region, labelId, tree) ? keeping(region, tree) : accept(labelId);
}

/** Returns an accept in which this label replaces those for which `givesWay` is true. */
export function replacing(
  region: Region,
  labelId: number,
  givesWay: (labelId: number) => boolean,
): Answer {
  const others = labelsOf(region).filter((id) => !givesWay(id));
  return { decision: "accept", label_ids: [labelId, ...others] };
}

/**
 * Returns an accept in which a suggested label replaces the region's most closely related labels.
 * An unrelated one, such as "juvenile", stays.
 */
export function renaming(region: Region, labelId: number, tree: Tree, rivals: number[]): Answer {
  if (showsLabel(region, labelId, tree)) return keeping(region, tree);
  const akinTo = (other: number) => (id: number) =>
    tree.covers(id, other) || tree.covers(other, id);
  const root = tree.lineage(labelId).at(-1)?.id ?? labelId;
  const isRival = (id: number) => [root, ...rivals].some((other) => akinTo(other)(id));
  const givesWay = [akinTo(labelId), isRival].find((test) => labelsOf(region).some(test));
  return givesWay ? replacing(region, labelId, givesWay) : accept(labelId);
}
