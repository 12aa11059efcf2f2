/** Who says what of a region, and what an answer of hers would do to that. */

import type { Schemas } from "../../lib/api/client";
import { can, session } from "../../lib/api/session";
import type { Tree } from "../labels/tree";

export type Opinion = Schemas["Opinion"];
type Said = Pick<Schemas["NewVerdict"], "decision" | "label_ids" | "reject_kind">;
type Judged = { opinions: Opinion[] };

export const isMine = ({ agent_id }: Opinion) => agent_id === session().agent.id;
export const othersOpinionsOn = ({ opinions }: Judged) => opinions.filter((each) => !isMine(each));

export const isDeliberate = ({ decision, reject_kind }: Said) =>
  decision === "accept" || (decision === "reject" && reject_kind !== "left_on_page");

/** Returns whether it is a detector's annotation, accepted in bulk, that nobody has answered. */
export const isInBulk = ({ in_bulk, own }: Partial<Pick<Schemas["Region"], "in_bulk" | "own">>) =>
  !!in_bulk && (!own || own.reject_kind === "left_on_page");

/** Returns the opinions of others that do not simply give way to the user's. */
export const firmOpinionsOn = (region: Judged) =>
  othersOpinionsOn(region).filter((each) => each.counts && !each.gives_way && isDeliberate(each));

export function disagree(a: Said, b: Said, tree: Tree): boolean {
  if (a.decision !== b.decision) return true;
  const [ours = [], theirs = []] = [a.label_ids, b.label_ids];
  const fit = (ids: number[], others: number[]) =>
    ids.every((id) => others.some((other) => tree.covers(id, other) || tree.covers(other, id)));
  return ours.length > 0 && theirs.length > 0 && !(fit(ours, theirs) && fit(theirs, ours));
}

export function sayTheSame(a: Said, b: Said): boolean {
  const labels = ({ label_ids = [] }: Said) => label_ids.toSorted().join();
  return a.decision === b.decision && labels(a) === labels(b);
}

/**
 * Those with whom her answer would make a dispute, as far as this tab knows. An admin's answer
 * settles it. The server has the last word, and `effects.ts` shows that.
 */
export function opponents(region: Judged, answer: Said, tree: Tree): Opinion[] {
  const mine = region.opinions.find(isMine);
  const wasRuledAgainst = mine && !mine.counts && sayTheSame(mine, answer);
  if (can("admin") || !isDeliberate(answer) || wasRuledAgainst) return [];
  return firmOpinionsOn(region).filter((each) => disagree(each, answer, tree));
}

const NOT_PEOPLE = {
  model: " (model)",
  program: " (program)",
  imported: " (imported)",
  person: "",
};

export const nameOf = (opinion: Opinion) => opinion.name + NOT_PEOPLE[opinion.kind];

/** Returns an answer in words, such as "crab" or "rejected". */
export function describe({ decision, label_ids = [], reject_kind }: Said, tree: Tree): string {
  if (decision === "accept") return label_ids.map((id) => tree.name(id)).join(", ") || "accepted";
  if (decision !== "reject") return "unsure";
  if (reject_kind === "duplicate") return "rejected as a duplicate";
  return reject_kind === "left_on_page" ? "passed over" : "rejected";
}

/** Returns a text such as "Ann: crab; Bo: rejected". */
export function listOpinions(opinions: Opinion[], tree: Tree, most = 3): string {
  const said = [...new Set(opinions.map((each) => `${nameOf(each)}: ${describe(each, tree)}`))];
  return [...said.slice(0, most), ...(said.length > most ? ["and others"] : [])].join("; ");
}
