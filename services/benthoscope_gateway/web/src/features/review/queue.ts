/** The pages of a job's learning queue. */

import { api, body, type Job, type Stage } from "../../lib/api/client";
import { MAX_HOLDING } from "../../lib/api/limits";
import { storageKey } from "../../lib/api/session";
import { load, type Ref, regionOf } from "../annotations/regions";
import { needsAnswer } from "./nearby";
import { asOpen, awaitsSecondLook } from "./secondLooks";
import type { Page, Source } from "./sources";

type Choice = {
  /** Without it, the queue is a continuous review's. */
  stage?: Stage;
  /** Only the unusual regions. */
  sweep?: boolean;
  /** Only the candidates for this label. */
  labelId?: number;
  /** Changes when something other than the job's work may have refilled the queue. */
  news?: string;
};

// A continuous review's page outlasts the detector that it came from.
const openPageKey = (job: Job, { stage, labelId }: Choice) =>
  storageKey(`page/${job.id}/${stage ? `${stage}/${job.round}` : `label/${labelId ?? "any"}`}`);

const idsOf = (refs: Ref[]) => refs.map((ref) => regionOf(ref).id);
const isOpen = (ref: Ref) => needsAnswer(regionOf(ref));
const secondLooksIn = (refs: Ref[]) => idsOf(refs.filter((ref) => awaitsSecondLook(regionOf(ref))));
const hasWaited = ({ waitsFor = [] }: Page) => waitsFor.length > 0 && !waitsFor.some(isOpen);

/** Remembers the open page, so that a reload or a look at another view leads back to it. */
function keepOpenPage(job: Job, choice: Choice, page: Page | undefined): void {
  const { refs = [], unusualIds = [], secondLookIds = [] } = page ?? {};
  const awaited = secondLooksIn(refs).filter((id) => secondLookIds.includes(id));
  sessionStorage.setItem(
    openPageKey(job, choice),
    JSON.stringify([idsOf(refs), unusualIds, awaited]),
  );
}

async function reopenPage(job: Job, choice: Choice, size: number): Promise<Page | undefined> {
  const [ids = [], unusualIds, awaited]: (number[] | undefined)[] = JSON.parse(
    sessionStorage.getItem(openPageKey(job, choice)) ?? "[]",
  );
  if (!ids.length || ids.length > size) return;
  const query = { stage: choice.stage, ids, limit: ids.length };
  const { refs } = await load(async () => {
    const params = { path: { job_id: job.id }, query };
    const { items } = await body(api.GET("/api/v1/jobs/{job_id}/regions", { params }));
    items.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
    return { items: items.map((item) => (awaited?.includes(item.id) ? asOpen(item) : item)) };
  });
  if (refs.some(isOpen))
    return { refs, unusualIds, secondLookIds: secondLooksIn(refs), more: true };
}

export function queueSource(job: Job, size: number, choice: Choice): Source {
  const { stage, sweep, labelId, news } = choice;
  const { state, phase, done } = job.task;
  const jobState = [
    job.task.id,
    state,
    phase,
    phase === "train" || done,
    job.model_id,
    news,
  ].join();
  async function fetch(earlier: Page[]): Promise<Page> {
    const reopened = !sweep && !earlier.length && (await reopenPage(job, choice, size));
    if (reopened) return reopened;
    // The last pages are held whole, as an answer on them may be undone at any moment.
    const holding = earlier
      .flatMap(({ refs }, index) =>
        refs.map(regionOf).filter(({ own }) => !own || index >= earlier.length - 2),
      )
      .map(({ id }) => id)
      .slice(-MAX_HOLDING);
    const open = earlier.at(-1)?.refs.filter(isOpen) ?? [];
    const { refs, remaining, unusual_ids } = await load(() =>
      body(
        api.POST("/api/v1/jobs/{job_id}/queue", {
          params: { path: { job_id: job.id } },
          body: {
            stage,
            label_id: labelId,
            limit: size,
            holding,
            unusual_share: sweep ? 1 : undefined,
          },
        }),
      ).then((page) => ({ ...page, items: page.items.map(asOpen) })),
    );
    // A continuous review's queue grows by her answers, so only an empty page ends it.
    const grows = !stage;
    if (!refs.length)
      return { refs, jobState, waitsFor: remaining || grows ? open : [], more: false };
    return {
      refs,
      unusualIds: sweep ? [] : unusual_ids,
      secondLookIds: secondLooksIn(refs),
      jobState,
      waitsForTurn: grows && remaining < size,
      more: remaining > 0 || grows,
    };
  }
  // A job that has worked on since may have found more.
  return {
    fetch,
    goesOn: (last) => last.more || hasWaited(last) || last.jobState !== jobState,
    onShow: sweep ? undefined : (page) => keepOpenPage(job, choice, page),
  };
}
