/** Her answer on a region: the verdict that is sent, and the region as it will be. */

import { nanoid } from "nanoid";
import type { Schemas } from "../../lib/api/client";
import { withinLimit } from "../labels/levels";
import { knownTree } from "../labels/queries";
import { isSameShape, withGeometry } from "./geometry";
import { opponents } from "./opinions";
import type { Region } from "./regions";

export type Verdict = Schemas["NewVerdict"];
export type Answer = Pick<
  Verdict,
  "decision" | "label_ids" | "reject_kind" | "geometry" | "traced" | "level"
>;
export type Change = { region: Region; answer: Answer };

const STATUS = {
  accept: "accepted",
  reject: "rejected",
  unsure: "unsure",
  clear: "unreviewed",
} as const;

export const allowed = <T extends Answer>(answer: T): T =>
  answer.label_ids ? { ...answer, label_ids: withinLimit(answer.label_ids) } : answer;

export const opponentsOf = ({ region, answer }: Change) =>
  opponents(region, allowed(answer), knownTree());

export function verdictOn(region: Region, answer: Answer): Verdict {
  const target = region.id ? { region_id: region.id } : { region_key: region.added_by_key };
  // Her earlier reject comes back as it was, and is no ruling against what was said since.
  const earlier = answer.decision === "clear" && region.earlier;
  return {
    key: nanoid(),
    ...target,
    ...(earlier ? { ...allowed(earlier), overrule: false } : allowed(answer)),
  };
}

export function sourceOf({ geometry, traced }: Pick<Answer, "geometry" | "traced">) {
  if (geometry?.shape !== "polygon") return null;
  return traced ? "confirmed" : "drawn";
}

function reshaped(region: Region, { geometry, traced }: Answer): Region {
  if (!geometry || isSameShape(geometry, region.geometry)) return region;
  const outline_source = sourceOf({ geometry, traced });
  return { ...withGeometry(region, geometry), outline_source, earlier_geometry: null, size: null };
}

export function answered({ region, answer }: Change): Region {
  const { decision, label_ids = [], reject_kind = null, level = null } = allowed(answer);
  const changed = reshaped(region, answer);
  const { x, y, r } = changed;
  const shape = answer.geometry
    ? { circle: { x, y, r }, geometry: answer.geometry }
    : { circle: null, geometry: null, ...region.own };
  const own = decision === "clear" ? null : { ...shape, decision, label_ids, reject_kind, level };
  const answerId = nanoid();
  if (reject_kind === "left_on_page" && region.status === "accepted") {
    return { ...region, own, answerId };
  }
  const disputes = opponentsOf({ region, answer }).length > 0;
  return {
    ...changed,
    status: disputes ? "disputed" : STATUS[decision],
    label_ids: disputes ? [] : label_ids,
    own,
    answerId,
  };
}
