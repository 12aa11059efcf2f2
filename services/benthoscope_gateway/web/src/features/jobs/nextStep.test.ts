import { expect, test } from "vitest";
import { imagesLeftOut, nextStep, type Standing, type Step } from "./nextStep";

const ADVICE = ["too_few", "keep_going", "train", "enough_rounds"] as const;
const queues = ADVICE.flatMap((advice) => [0, 5].map((remaining) => ({ advice, remaining })));

function* standings(): Generator<Standing> {
  for (const proposals of queues)
    for (const candidates of [undefined, ...queues])
      for (let bits = 0; bits < 64; bits++) {
        const some = (bit: number) => (bits >> bit) & 1;
        yield {
          job: {
            task: { state: "succeeded", phase: "search", done: 9 },
            searched_images: 9,
            unsearched_images: 3 * some(0),
            skipped_images: 0,
            reviewed_images: 9 * some(1),
            round_is_quick: !!some(2),
          },
          tally: { accepted: 7 * some(3), unrefined: some(3) * some(4) },
          unproposed: 3 * some(5),
          proposals,
          candidates,
        };
      }
}

test("the next step never leads to a page with nothing to do, which would only lead back", () => {
  for (const each of standings()) {
    const work: Partial<Record<Step, number | undefined>> = {
      proposals: each.proposals.remaining,
      candidates: each.candidates?.remaining,
      propose: each.unproposed,
      refine: each.tally.unrefined,
      search: each.job.unsearched_images,
      finish: each.job.searched_images - each.job.reviewed_images,
      wait: 0,
    };
    expect(work[nextStep(each)[0]], JSON.stringify(each)).not.toBe(0);
  }
});

test("images that the job has not been through are always mentioned", () => {
  for (const each of standings()) {
    const [step, advice] = nextStep(each);
    const left = each.candidates ? each.job.unsearched_images : each.unproposed;
    const isMentioned = `${advice} ${imagesLeftOut(each, step)}`.includes("3 images");
    if (step !== "propose") expect(isMentioned).toBe(left > 0);
  }
});

test("a finished review leads to the results, whatever finds are left", () => {
  for (const each of standings()) {
    const { job, tally, candidates } = each;
    if (candidates && tally.accepted && job.reviewed_images && !job.unsearched_images)
      expect(nextStep(each)[0]).toBe("results");
  }
});
