/** Where a grid's pages come from. This file has the filtered lists, and `queue.ts` the queue. */

import { api, body, type Job, type Schemas, type Stage } from "../../lib/api/client";
import { inProject } from "../../lib/api/session";
import type { Workspace } from "../../lib/api/workspace";
import { load, type Ref } from "../annotations/regions";
import type { Bookmark } from "./bookmark";
import type { Suggestions } from "./suggestions";

export type Page = {
  refs: Ref[];
  unusualIds?: number[];
  /** Those that are back for a second look on this page, if a region can be on two pages. */
  secondLookIds?: number[];
  /** In place of the classifier's. */
  suggestions?: Suggestions;
  cursor?: string | null;
  /** The cursors that have led to it. */
  trail?: string[];
  jobState?: string;
  /** An empty page: what is left lies on the same animals as these, which she has yet to answer. */
  waitsFor?: Ref[];
  /** The next page would be short if it were fetched ahead, so it is fetched when she turns. */
  waitsForTurn?: boolean;
  more: boolean;
};
export type Source<Of = Page> = {
  fetch: (earlier: Of[]) => Promise<Of>;
  /** Whether there may be pages after this one. */
  goesOn: (last: Of) => boolean;
  /** Each page depends on the answers before it, so none is fetched ahead. */
  learns?: boolean;
  /** The page in view is fetched anew when a track is split or joined. */
  listsTracks?: boolean;
  /** Told which page is in view, or that none is left, and again whenever it is answered. */
  onShow?: (page: Of | undefined) => void;
  /** How many pages come before its first, and how to start again one page earlier. */
  before?: { count: number; turnBack: () => void };
};

export type Filter = {
  status?: Schemas["Status"];
  label_id?: number;
  /** This and the next four hold only among annotations. */
  unlabelled?: boolean;
  tag_id?: number;
  has_note?: boolean;
  note?: string;
  outline_source?: Schemas["OutlineSource"];
  min_score?: number;
  max_score?: number;
  like?: number;
};

type ListQuery = Filter & {
  finer?: boolean;
  /** Each track only by its best sighting. */
  once?: boolean;
  limit: number;
  cursor?: string | null;
  ids?: number[];
};

/** Without a stage, it lists a continuous review's regions. */
export function listScored(job: Job, stage: Stage | undefined, query: ListQuery) {
  const params = { path: { job_id: job.id }, query: { ...query, stage } };
  return load(() => body(api.GET("/api/v1/jobs/{job_id}/regions", { params })));
}

export function listVolume(volume_id: number, query: ListQuery & { refined?: boolean }) {
  const params = { path: { volume_id }, query };
  return load(() => body(api.GET("/api/v1/volumes/{volume_id}/regions", { params })));
}

function listProject(volume_id: number[], query: ListQuery) {
  const params = { path: inProject(), query: { ...query, volume_id } };
  return load(() => body(api.GET("/api/v1/projects/{project_id}/regions", { params })));
}

/** Lists the few circles that a continuous review would learn most from. */
export function listToFit({ id }: Job) {
  const params = { path: { job_id: id } };
  return load(() => body(api.GET("/api/v1/jobs/{job_id}/to-fit", { params })));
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

export type Lister = (query: ListQuery) => Promise<Listed>;

/** Lists a stage's regions, or else the whole volume's. */
export const ofWorkspace =
  ({ volumeId, job }: Workspace, stage: Stage | null): Lister =>
  (query) =>
    job && stage ? listScored(job, stage, query) : listVolume(volumeId, query);

export const ofVolumes =
  (volumeIds: number[]): Lister =>
  (query) =>
    listProject(volumeIds, query);

/** Returns the pages of a filtered list. */
export function listSource(
  list: Lister,
  filter: Filter,
  limit: number,
  bookmark: Bookmark,
): Source {
  const source = cursorSource(
    (cursor) => list({ ...filter, finer: true, once: true, limit, cursor }),
    bookmark,
  );
  return { ...source, listsTracks: true };
}
