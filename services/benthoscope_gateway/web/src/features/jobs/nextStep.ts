/** What to do next in a job. No step is advised whose page would have nothing to offer. */

import type { Job, Schemas } from "../../lib/api/client";
import { counted, number } from "../../lib/ui/format";

export type Step =
  | "wait"
  | "proposals"
  | "propose"
  | "draw"
  | "refine"
  | "train"
  | "candidates"
  | "search"
  | "finish"
  | "results"
  | "report";

type Progress = Pick<Schemas["ReviewProgress"], "advice" | "remaining">;

export type Standing = {
  job: Pick<
    Job,
    | "searched_images"
    | "unsearched_images"
    | "skipped_images"
    | "reviewed_images"
    | "round_is_quick"
  > & { task: Pick<Job["task"], "state" | "phase" | "done"> };
  tally: Pick<Schemas["Tally"], "accepted" | "unrefined">;
  /** The images in which the job has not yet looked for what stands out. */
  unproposed: number;
  proposals: Progress;
  /** Once there is a detector. */
  candidates?: Progress;
};

/** What is offered beside a step. Picking and fitting can be left unfinished. */
export const BESIDE: Partial<Record<Step, Step>> = {
  proposals: "train",
  refine: "train",
  results: "report",
};

type Advice = [Step, string];

/** Returns what the user should do next, and why. */
export function nextStep(standing: Standing): Advice {
  const { job, tally, proposals, candidates } = standing;
  const { state, phase, done } = job.task;
  if (state === "queued" || state === "running") {
    if (phase === "propose" && done && proposals.remaining)
      return ["proposals", "The first patches are in. You can start picking animals now."];
    if (phase === "search" && done && candidates?.remaining)
      return ["candidates", "The detector’s first finds are in. You can start now."];
    return ["wait", "There is nothing to do just now. The work goes on if you close this page."];
  }
  if (state !== "succeeded")
    return ["wait", "The work has stopped. Retry goes on from where it was."];
  if (candidates) return withDetector(standing, candidates);
  if (!tally.accepted) return firstAnimals(standing);
  if (proposals.remaining && proposals.advice === "too_few")
    return [
      "proposals",
      `You have picked ${number(tally.accepted)}. A detector does better with 100 to 600, but if you find no more, train it now.`,
    ];
  if (proposals.remaining && proposals.advice !== "train")
    return ["proposals", "You still find animals quickly. Go on up to 600, and then train."];
  if (tally.unrefined)
    return ["refine", "Fit each shape to its animal, since the detector learns sizes from them."];
  return ["train", "Train a detector on your picks. It will search the images for more."];
}

function firstAnimals({ proposals, unproposed }: Standing): Advice {
  if (proposals.remaining)
    return ["proposals", "Go through what stands out, and click the animals."];
  if (unproposed) return ["propose", "No animal has been picked yet. Look in more of the images."];
  return [
    "draw",
    "Nothing that stood out was an animal. Draw a few animals in the images, and a detector can learn from those.",
  ];
}

function withDetector(standing: Standing, { advice, remaining }: Progress): Advice {
  const { job, tally } = standing;
  const unsearched = job.unsearched_images - job.skipped_images;
  const isFinished = job.searched_images > 0 && job.reviewed_images >= job.searched_images;
  if (!isFinished && advice === "keep_going" && remaining)
    return ["candidates", "Go through the detector’s finds, and click the animals."];
  if (!isFinished && advice === "train" && job.round_is_quick)
    return ["train", "Train another round. It would find more animals in fewer looks."];
  if (unsearched > 0)
    return ["search", `The detector has not searched ${counted(unsearched, "image")} yet.`];
  if (!tally.accepted) {
    const [step, how] = firstAnimals(standing);
    return [step, `This detector has found none of your animals. ${how}`];
  }
  if (job.reviewed_images < job.searched_images)
    return ["finish", "Finish the review, so that the searched images count and give densities."];
  return ["results", "The review is finished. See the counts, and download the report."];
}

/** Mentions the images that the next step leaves out, such as those of a later dive. */
export function imagesLeftOut({ job, unproposed, candidates }: Standing, step: Step): string {
  const count = candidates ? job.unsearched_images - job.skipped_images : unproposed;
  if (count <= 0 || job.task.state !== "succeeded" || step === "search" || step === "propose")
    return "";
  return `This job has not been through ${counted(count, "image")} yet, counting any new ones. ${
    candidates ? "The detector can search them at any time." : "A detector can search them later."
  }`;
}
