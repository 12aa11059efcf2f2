/** Asks before labels that are in use become tags, since their annotations lose them as taxa. */

import { api, body } from "../../../lib/api/client";
import { saved } from "../../../lib/outbox";
import { ask } from "../../../lib/ui/dialogs/confirming";
import { counted } from "../../../lib/ui/format";
import type { Label, Tree } from "../tree";

// Each count takes a request.
const MOST_COUNTED = 20;

async function usageOf({ id, name }: Label): Promise<string[]> {
  const params = { path: { label_id: id } };
  const { annotations } = await body(api.GET("/api/v1/labels/{label_id}/deletion", { params }));
  return annotations ? [`${name} is on ${counted(annotations, "annotation")}.`] : [];
}

/** Throws if she calls it off. The labels that inherit their kind from these are counted too. */
export async function confirmBecomingTags(tree: Tree, labelIds: number[]): Promise<void> {
  const chosen = new Set(labelIds);
  const affected = tree.labels.filter(({ id, kind }) => {
    const source = tree.lineage(id).find((each) => chosen.has(each.id) || each.own_kind);
    return kind !== "tag" && source && chosen.has(source.id);
  });
  await saved();
  const usage = (await Promise.all(affected.slice(0, MOST_COUNTED).map(usageOf))).flat();
  const uncounted = affected.length - MOST_COUNTED;
  if (uncounted > 0) usage.push(`${counted(uncounted, "more label")} may be in use.`);
  if (!usage.length) return;
  const agrees = await ask({
    title: `Turn ${affected.length > 1 ? counted(affected.length, "label") : affected[0]?.name} into ${affected.length > 1 ? "tags" : "a tag"}?`,
    text:
      `${usage.join(" ")} A tag names no animal, so an annotation without another label will be ` +
      "unlabelled in counts and exports, and carry the tag. Choosing the old kind again takes this back.",
    action: "Change the kind",
  });
  if (!agrees) throw new Error("You called it off, so nothing was changed.");
}
