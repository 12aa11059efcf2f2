/** Where a grid's pages come from: the learning queue, or a filtered list. */

import { api, body, type Job, type Schemas, type Stage } from "../../lib/api/client";
import { storageKey } from "../../lib/api/session";
import type { Workspace } from "../../lib/api/workspace";
import { load, type Ref, type Region, regionOf } from "../annotations/regions";
import type { Bookmark } from "./bookmark";
import { needsAnswer } from "./nearby";
import type { Suggestions } from "./suggestions";

export type Page = {
  refs: Ref[];
  unusualIds?: number[];
  /** In place of the classifier's. */
  suggestions?: Suggestions;
  cursor?: string | null;
  /** The cursors that have led to it. */
  trail?: string[];
  jobState?: string;
  /** An empty page: what is left lies on the same animals as these, which she has yet to answer. */
  waitsFor?: Ref[];
  more: boolean;
};
export type Source = {
  fetch: (earlier: Page[]) => Promise<Page>;
  /** Whether there may be pages after this one. */
  goesOn: (last: Page) => boolean;
  /** Each page depends on the answers before it, so none is fetched ahead. */
  learns?: boolean;
  /** Told which page is in view, or that none is left. */
  onShow?: (page: Page | undefined) => void;
  /** How many pages come before its first, and how to start again one page earlier. */
  before?: { count: number; turnBack: () => void };
};

export type Filter = {
  status?: Schemas["Status"];
  label_id?: number;
  /** This and the next four hold only among a volume's annotations. */
  unlabelled?: boolean;
  tag_id?: number;
  has_note?: boolean;
  note?: string;
  outline_source?: Schemas["OutlineSource"];
  min_score?: number;
  max_score?: number;
  like?: number;
};

const MAX_HOLDING = 2000;

const openPageKey = (job: Job, stage: Stage) => storageKey(`page/${job.id}/${stage}/${job.round}`);

/** Remembers the open page, so that a reload or a look at another view leads back to it. */
function keepOpenPage(job: Job, stage: Stage, page: Page | undefined): void {
  const ids = page?.refs.map((ref) => regionOf(ref).id) ?? [];
  sessionStorage.setItem(openPageKey(job, stage), JSON.stringify([ids, page?.unusualIds]));
}

async function reopenPage(job: Job, stage: Stage, size: number): Promise<Page | undefined> {
  const [ids = [], unusualIds] = JSON.parse(
    sessionStorage.getItem(openPageKey(job, stage)) ?? "[]",
  );
  if (!ids.length || ids.length > size) return;
  const { refs } = await listScored(job, stage, { ids, limit: ids.length });
  refs.sort((a, b) => ids.indexOf(regionOf(a).id) - ids.indexOf(regionOf(b).id));
  return refs.map(regionOf).some(needsAnswer) ? { refs, unusualIds, more: true } : undefined;
}

/** Makes a rejected region that is back for a second look appear unanswered. */
function asOpen(region: Schemas["Region"]): Omit<Region, "ref"> {
  return region.own?.decision === "reject"
    ? { ...region, own: null, earlier: region.own, status: "unreviewed" }
    : region;
}

const isOpen = (ref: Ref) => needsAnswer(regionOf(ref));
const hasWaited = ({ waitsFor = [] }: Page) => waitsFor.length > 0 && !waitsFor.some(isOpen);

export function queueSource(job: Job, stage: Stage, size: number, sweep: boolean): Source {
  const { state, phase, done } = job.task;
  const jobState = [job.task.id, state, phase, phase === "train" || done].join();
  async function fetch(earlier: Page[]): Promise<Page> {
    const reopened = !sweep && !earlier.length && (await reopenPage(job, stage, size));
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
          body: { stage, limit: size, holding, unusual_share: sweep ? 1 : undefined },
        }),
      ).then((page) => ({ ...page, items: page.items.map(asOpen) })),
    );
    if (!refs.length) return { refs, jobState, waitsFor: remaining ? open : [], more: false };
    return { refs, unusualIds: sweep ? [] : unusual_ids, jobState, more: remaining > 0 };
  }
  // A job that has worked on since may have found more.
  return {
    fetch,
    goesOn: (last) => last.more || hasWaited(last) || last.jobState !== jobState,
    onShow: sweep ? undefined : (page) => keepOpenPage(job, stage, page),
  };
}

type ListQuery = Filter & {
  finer?: boolean;
  limit: number;
  cursor?: string | null;
  ids?: number[];
};

function listScored(job: Job, stage: Stage, query: ListQuery) {
  const params = { path: { job_id: job.id }, query: { ...query, stage } };
  return load(() => body(api.GET("/api/v1/jobs/{job_id}/regions", { params })));
}

export function listVolume(volume_id: number, query: ListQuery & { refined?: boolean }) {
  const params = { path: { volume_id }, query };
  return load(() => body(api.GET("/api/v1/volumes/{volume_id}/regions", { params })));
}

type Listed = { refs: Ref[]; next_cursor: string | null };

export function cursorSource(
  list: (cursor?: string | null) => Promise<Listed>,
  bookmark?: Bookmark,
): Source {
  const start = bookmark?.trail ?? [];
  async function fetch(earlier: Page[]): Promise<Page> {
    const last = earlier.at(-1);
    const trail = last?.cursor ? [...(last.trail ?? []), last.cursor] : start;
    const { refs, next_cursor } = await list(trail.at(-1));
    return { refs, trail, cursor: next_cursor, more: next_cursor !== null };
  }
  return {
    fetch,
    goesOn: (last) => last.more,
    onShow: (page) => bookmark?.note(page?.trail ?? []),
    before: { count: start.length, turnBack: () => bookmark?.moveTo(start.slice(0, -1)) },
  };
}

/** Returns the pages of a filtered list of a stage's regions, or else of the whole volume's. */
export function listSource(
  { volumeId, job }: Workspace,
  stage: Stage | null,
  filter: Filter,
  limit: number,
  bookmark: Bookmark,
): Source {
  return cursorSource((cursor) => {
    const query = { ...filter, finer: true, limit, cursor };
    return job && stage ? listScored(job, stage, query) : listVolume(volumeId, query);
  }, bookmark);
}
