/** What the map says of its figures. */

import { counted, figure, number } from "../../lib/ui/format";
import type { Dot } from "./dots";
import type { Measure, Reading } from "./readings";

export const MEASURES: Record<Measure, { name: string; unit: string }> = {
  density: { name: "Density", unit: "per m²" },
  count: { name: "Count", unit: "per image" },
  cover: { name: "Cover", unit: "% of the seabed" },
};

export function readingText({ state, amount, extent }: Reading, measure: Measure): string {
  if (state === "unusable") return "Unusable, so it is not counted";
  if (state === "overlapped") return "Its seabed is counted in other images";
  if (measure === "cover") {
    if (state === "unreviewed") return "No cover for this label";
    return state === "estimated" ? `About ${figure(amount)}%, estimated` : `${figure(amount)}%`;
  }
  if (state === "unreviewed") {
    return amount ? `${number(amount)} found so far, not fully reviewed` : "Not reviewed for this";
  }
  const found = amount ? `${number(amount)} found` : "None found";
  if (measure === "count") return found;
  if (!extent) return `${found}, but it has no density`;
  return `${found} on ${figure(extent)} m²${amount ? `: ${figure(amount / extent)} per m²` : ""}`;
}

/** Describes a dot of several images. */
export function jointText({ images, known, amount, extent }: Dot, measure: Measure): string {
  if (!known) return `${counted(images, "image")} here`;
  const value = figure(amount / extent);
  const joint = measure === "cover" ? `${value}%` : `${value} ${MEASURES[measure].unit}`;
  const basis = known < images ? `, from the ${number(known)} with a figure` : "";
  return `${counted(images, "image")} here: ${joint}${basis}`;
}

export function classText(at: number, breaks: number[]): string {
  const [low, high] = [breaks[at - 1], breaks[at]];
  if (high === undefined) return low === undefined ? "Some" : `${figure(low)} or more`;
  return low === undefined ? `Under ${figure(high)}` : `${figure(low)} to under ${figure(high)}`;
}
