/** Where a continuous review stands, and the words for it. */

import type { Job, Schemas } from "../../../lib/api/client";
import { counted, percent } from "../../../lib/ui/format";

export type Progress = Schemas["ReviewProgress"];

export type Standing = {
  job: Pick<
    Job,
    "model_id" | "searched_images" | "unsearched_images" | "skipped_images" | "reviewed_images"
  > & {
    task: Pick<Job["task"], "state">;
  };
  progress: Pick<Progress, "advice" | "remaining" | "share_found">;
};

/** "stuck" means that too few animals were picked for a detector, and nothing is left to pick. */
export type State =
  "paused" | "picking" | "waiting" | "stuck" | "unsearched" | "enough" | "finished";

export const aimOf = ({ settings }: Job) => settings.aim ?? 0.9;

/** Rounds down, so that a share never looks as if it had reached an aim that it is short of. */
export const sharePercent = (share: number) => `${Math.floor(100 * share + 1e-9)}%`;

const unsearchedIn = (job: Standing["job"]) => job.unsearched_images - job.skipped_images;

export function stateOf({ job, progress: { advice, remaining } }: Standing): State {
  const isWorking = job.task.state === "queued" || job.task.state === "running";
  const isSearched = job.searched_images > 0 && unsearchedIn(job) <= 0;
  if (isSearched && job.reviewed_images >= job.searched_images) return "finished";
  if (isSearched && advice === "aim_reached") return "enough";
  if (!isWorking && job.task.state !== "succeeded") return "paused";
  if (advice === "keep_going" && remaining > 0) return "picking";
  const isEnough = advice === "aim_reached" || advice === "dried_up";
  if (isEnough && isSearched) return "enough";
  if (isWorking || advice === "wait") return "waiting";
  if (job.model_id === null) return "stuck";
  return isSearched ? "enough" : "unsearched";
}

/** Returns a few words for a title, and what to do about it. */
export function wordsFor(standing: Standing, aim: number): [title: string, advice: string] {
  const { job, progress } = standing;
  const share = progress.share_found && sharePercent(progress.share_found.share);
  const found = share ? `You have found about ${share} of the animals` : "";
  switch (stateOf(standing)) {
    case "finished":
      return [
        "The review is finished",
        "An audit now shows how many animals were missed, and gives the figure that you can publish.",
      ];
    case "paused":
      return [
        "Learning is paused",
        "The machine’s work has stopped. Nothing is learnt from your answers until you choose Retry.",
      ];
    case "picking":
      return [
        "There is more to pick",
        found
          ? `${found}, and your aim is ${percent(aim)}. Go on picking.`
          : "Click the animals. A detector learns from your answers while you go on.",
      ];
    case "waiting":
      return [
        "The next patches are on their way",
        "Nothing is worth a look just now. The work goes on if you close this page.",
      ];
    case "stuck":
      return [
        "Too few animals have stood out",
        "A detector needs more examples. Draw some animals in the images, and it learns from those.",
      ];
    case "unsearched":
      return [
        "Some images are still to be searched",
        `The detector has not searched ${counted(unsearchedIn(job), "image")} yet.`,
      ];
    case "enough": {
      const finish = "Finish the review, so that the images count as reviewed and give densities.";
      if (progress.advice === "aim_reached")
        return ["You have reached your aim", `${found || "You have found enough"}. ${finish}`];
      const reach = found
        ? `${found}, and the detector cannot bring you to your aim of ${percent(aim)}.`
        : "Only an audit can tell how many were missed.";
      return ["Hardly an animal is left to show", `${reach} ${finish}`];
    }
  }
}
