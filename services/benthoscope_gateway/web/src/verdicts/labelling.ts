/** What giving a label means for the labels that a region has already. */

import type { Tree } from "../labels/tree";
import { type Answer, accept } from "./editor";
import type { Region } from "./regions";

/** A disputed region has none that all agree on, so hers count. */
export const labelsOf = ({ label_ids, own }: Region) =>
  label_ids.length ? label_ids : (own?.label_ids ?? []);

export const keeping = (region: Region): Answer => ({
  decision: "accept",
  label_ids: labelsOf(region),
});

export const showsLabel = (region: Region, labelId: number | null, tree: Tree) =>
  labelsOf(region).some((id) => tree.atLevel(id) === labelId);

/** In place of all others. At a level, finer labels that she cannot see there are kept. */
export function labelling(region: Region, labelId: number | null, tree: Tree): Answer {
  return tree.level && showsLabel(region, labelId, tree) ? keeping(region) : accept(labelId);
}

/** In place of only those that `givesWay`. */
export function replacing(
  region: Region,
  labelId: number,
  givesWay: (labelId: number) => boolean,
): Answer {
  const others = labelsOf(region).filter((id) => !givesWay(id));
  return { decision: "accept", label_ids: [labelId, ...others] };
}

/** A suggestion that is akin to one of several labels is about that one alone. */
export function renaming(region: Region, labelId: number, tree: Tree): Answer {
  if (showsLabel(region, labelId, tree)) return keeping(region);
  const isAkin = (id: number) => tree.covers(id, labelId) || tree.covers(labelId, id);
  return labelsOf(region).some(isAkin) ? replacing(region, labelId, isAkin) : accept(labelId);
}
