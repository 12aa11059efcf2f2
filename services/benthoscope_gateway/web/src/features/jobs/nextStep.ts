import type { Job, Schemas } from "../../lib/api/client";
import { isActive } from "../../lib/api/queries";
import { adviceOn } from "../review/ProgressPanel";

export type Step =
  | "wait"
  | "retry"
  | "proposals"
  | "refine"
  | "train"
  | "candidates"
  | "search"
  | "sweep"
  | "numbers"
  | "export";

type Standing = {
  job: Job;
  images?: number;
  tally: Schemas["Tally"];
  proposals: Schemas["ReviewProgress"];
  /** Once there is a detector. */
  candidates?: Schemas["ReviewProgress"];
};

/** Returns what the user should do next, and why. */
export function nextStep({ job, tally, proposals, candidates }: Standing): [Step, string] {
  const { task } = job;
  if (isActive(task)) {
    if (task.phase === "propose" && task.done)
      return ["proposals", "The first proposals are in. You can start now."];
    if (task.phase === "search" && task.done)
      return ["candidates", "The first candidates are in. You can start now."];
    return ["wait", "Nothing to do just now. The work goes on if you close this page."];
  }
  if (task.state !== "succeeded")
    return ["retry", "The work has stopped. Retry goes on from where it was."];
  if (candidates) {
    if (candidates.advice === "keep_going")
      return ["candidates", `Accept the candidates that show animals. ${adviceOn(4, candidates)}`];
    if (!tally.accepted) {
      return [
        proposals.total ? "proposals" : "sweep",
        "This detector found none of your animals. Look at what stands out instead.",
      ];
    }
    if (candidates.advice === "train" && job.round_is_quick)
      return ["train", adviceOn(4, candidates)];
    if (job.unsearched_images > job.skipped_images)
      return ["search", "The detector is ready to search the rest of the volume."];
    if (!candidates.remaining) return ["numbers", "No candidates are left. Audit for totals."];
    return ["numbers", "Animals now come slowly. Audit for totals, or go on among the candidates."];
  }
  if (!tally.accepted) return ["proposals", "Go through the proposals, and click the animals."];
  if (proposals.advice !== "train") return ["proposals", adviceOn(2, proposals)];
  if (tally.unrefined)
    return [
      "refine",
      "You have enough samples. Fit their circles, since the detector learns from them.",
    ];
  return ["train", adviceOn(2, proposals)];
}
