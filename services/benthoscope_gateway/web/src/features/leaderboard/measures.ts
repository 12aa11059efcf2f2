/** What the entries are compared on: finding any animal, the mean over the labels, or one label. */

import type { Figures, Standing } from "./queries";

export type Measure = "any" | "mean" | number;

/** Whether a find must only be in the right place, or must have a box that fits, as COCO asks. */
export type Rule = "place" | "coco";

export const rankOf = (figures: Figures | null, rule: Rule) =>
  rule === "coco" ? figures?.coco_rank : figures?.rank;

/** A classifier finds nothing, so the mean stands in for "any animal". */
export function figuresOf(entry: Standing, measure: Measure): Figures | null {
  if (typeof measure === "number")
    return entry.labels.find(({ label_id }) => label_id === measure) ?? null;
  return measure === "any" && entry.kind === "detector" ? entry.any_animal : entry.mean;
}

/** The ranked entries come first. The others keep the server's order. */
export function inOrder(entries: Standing[], measure: Measure, rule: Rule): Standing[] {
  const rank = (entry: Standing) => rankOf(figuresOf(entry, measure), rule) ?? entries.length + 1;
  return entries.toSorted((a, b) => rank(a) - rank(b));
}

// Okabe and Ito's colours, with a violet for their second orange, which thin lines confuse.
const COLOURS = ["#56b4e9", "#e69f00", "#2fc49b", "#f0e442", "#cc79a7", "#8f7cff", "#e6eef1"];
const DASHES = [undefined, "7 4", "2 4"];

/** The colour and dashes of an entry's curve, which stay as they are when the ranks change. */
export function strokeOf(entry: Standing, entries: Standing[]) {
  const place = entries.filter(({ id }) => id < entry.id).length;
  return {
    stroke: COLOURS[place % COLOURS.length],
    strokeDasharray: DASHES[Math.floor(place / COLOURS.length) % DASHES.length],
  };
}
