import { expect, test } from "vitest";
import { type Standing, sharePercent, stateOf, wordsFor } from "./standing";

function* standings(): Generator<Standing> {
  for (const state of ["queued", "running", "succeeded", "failed", "cancelled"] as const)
    for (const advice of ["keep_going", "wait", "aim_reached", "dried_up"] as const)
      for (let bits = 0; bits < 32; bits++) {
        const some = (bit: number) => (bits >> bit) & 1;
        yield {
          job: {
            task: { state },
            model_id: some(0) || null,
            searched_images: 9 * some(0),
            unsearched_images: 1 + 3 * some(1),
            skipped_images: 1,
            reviewed_images: 9 * some(0) * some(2),
          },
          progress: {
            advice,
            remaining: 5 * some(3),
            share_found: some(4) ? { share: 0.7, low: 0.6, high: 0.8 } : null,
          },
        };
      }
}

test("no state leads to a step that cannot be taken, or that leaves images out", () => {
  for (const each of standings()) {
    const { job, progress } = each;
    const isAllSearched = job.searched_images > 0 && job.unsearched_images === job.skipped_images;
    const isIdle = job.task.state === "succeeded";
    const holds = {
      picking: progress.remaining > 0,
      waiting: !isIdle || progress.advice === "wait",
      paused: !isIdle,
      stuck: isIdle && !job.model_id,
      unsearched: isIdle && !!job.model_id && !isAllSearched,
      enough: isAllSearched && !job.reviewed_images,
      finished: isAllSearched && job.reviewed_images > 0,
    };
    expect(holds[stateOf(each)], JSON.stringify(each)).toBe(true);
  }
});

test("work that has stopped is mentioned until the aim is reached or the review finished", () => {
  for (const each of standings()) {
    if (each.progress.advice === "aim_reached") continue;
    if (["failed", "cancelled"].includes(each.job.task.state) && !each.job.reviewed_images)
      expect(wordsFor(each, 0.9)[1]).toContain("Retry");
  }
});

test("a reached aim is told though the machine’s work has stopped", () => {
  for (const each of standings()) {
    const { searched_images, unsearched_images, reviewed_images } = each.job;
    const isOpen = searched_images && unsearched_images === 1 && !reviewed_images;
    if (isOpen && each.progress.advice === "aim_reached") expect(stateOf(each)).toBe("enough");
  }
});

test("only the server's advice says that the aim is reached", () => {
  for (const each of standings()) {
    if (each.progress.advice !== "aim_reached") expect(wordsFor(each, 0.9)[0]).not.toContain("aim");
  }
});

test("a share that is short of an aim never shows as that aim", () => {
  expect([0.899, 0.9, 0.57, 0.9999].map(sharePercent)).toEqual(["89%", "90%", "57%", "99%"]);
});
