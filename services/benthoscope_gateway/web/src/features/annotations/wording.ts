/** Words for what she has done to regions, as an undo says them. */

import { counted } from "../../lib/ui/format";
import type { Step } from "../../lib/undo";
import { knownTree } from "../labels/queries";
import type { Change } from "./answers";
import { isSameShape, SHAPE_NAMES } from "./geometry";
import type { Region } from "./regions";

/** Returns the image of these regions, if they are all on one. */
export function imageOf(regions: Pick<Region, "image_id" | "filename">[]): Step["image"] {
  const [first] = regions;
  const isOne = first && regions.every(({ image_id }) => image_id === first.image_id);
  return isOne ? { id: first.image_id, filename: first.filename } : undefined;
}

function changeOfShape({ region, answer: { geometry, traced } }: Change): string | undefined {
  if (!geometry) return undefined;
  const name = SHAPE_NAMES[region.geometry.shape];
  if (isSameShape(geometry, region.geometry)) return `your confirmation of the ${name}`;
  if (geometry.shape === region.geometry.shape) return `your change to the ${name}`;
  return `the ${traced ? "outline" : SHAPE_NAMES[geometry.shape]} that replaced a ${name}`;
}

/** Returns words such as "your rejection of 58 regions", to follow "Took back". */
export function describeChanges(changes: Change[]): string {
  const [first] = changes;
  if (!first) return "your last step, which had changed no annotation";
  const { decision, label_ids = [] } = first.answer;
  const areAnnotations = changes.every(({ region }) => region.status === "accepted");
  const subject = counted(changes.length, areAnnotations ? "annotation" : "region");
  if (changes.some(({ answer }) => answer.decision !== decision)) {
    return `your answers on ${subject}`;
  }
  if (decision === "unsure") return `your “unsure” on ${subject}`;
  if (decision !== "accept") {
    if (areAnnotations) return `your removal of ${subject}`;
    return decision === "reject" ? `your rejection of ${subject}` : `your change to ${subject}`;
  }
  const isOneLabel = changes.every(({ answer }) => `${answer.label_ids}` === `${label_ids}`);
  const names = isOneLabel ? knownTree().caption(label_ids) : "";
  const as = names && ` as “${names}”`;
  if (!areAnnotations) return `your acceptance of ${subject}${as}`;
  return changeOfShape(first) ?? `your labelling of ${subject}${as}`;
}
