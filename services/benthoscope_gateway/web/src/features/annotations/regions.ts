/** The regions that this tab knows, with its own answers applied ahead of the server's. */

import { create } from "zustand";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { ApiError } from "../../lib/api/errors";
import { storageKey, useSession } from "../../lib/api/session";
import { saved } from "../../lib/outbox";

/** Names a region even before the server has given it an id. */
export type Ref = string;
/** The id is 0 while a region that was added here has not been read back. */
export type Region = Schemas["Region"] & {
  ref: Ref;
  /** For a second look: her reject from an earlier round, which stands unless she changes it. */
  earlier?: Schemas["Answer"];
  /** Names the last answer that she gave it in this browser. Reading it again changes nothing. */
  answerId?: string;
};

const known = new Map<Ref, { region: Region; editedAt: number }>();
/** The regions that were changed in this browser, by the id of their image. */
const edited = new Map<number, Set<Ref>>();
const useVersion = create(() => 0);

export function regionOf(ref: Ref): Region {
  const entry = known.get(ref);
  if (!entry) throw new Error(`The region ${ref} was never loaded`);
  return entry.region;
}

export function useRegions(refs: readonly Ref[]): Region[] {
  useVersion();
  return refs.map(regionOf);
}

const otherTabs = new BroadcastChannel("benthoscope/regions");
otherTabs.onmessage = ({ data }) => {
  if (useSession.getState().current && data.key === storageKey("regions")) remember(data.regions);
};

/** Updates regions in all tabs. */
export function edit(regions: Region[]): void {
  remember(regions);
  otherTabs.postMessage({ key: storageKey("regions"), regions });
}

/** Updates regions in this tab only. */
export function remember(regions: Region[]): void {
  const editedAt = useVersion.getState() + 1;
  for (const region of regions) {
    known.set(region.ref, { region, editedAt });
    edited.set(region.image_id, (edited.get(region.image_id) ?? new Set<Ref>()).add(region.ref));
  }
  useVersion.setState(editedAt);
}

/** Returns an image's regions that a list may lack, since they changed after its `loadedAt`. */
export function useEditedSince(imageId: number, loadedAt: number): Ref[] {
  useVersion();
  return [...(edited.get(imageId) ?? [])].filter(
    (ref) => (known.get(ref)?.editedAt ?? 0) > loadedAt,
  );
}

export function refOf(region: Pick<Region, "id" | "added_by_key">): Ref {
  return region.added_by_key ? `key ${region.added_by_key}` : String(region.id);
}

/** Reads regions from the server. An answer given while the request is under way is kept. */
export async function load<T extends { items: Schemas["Region"][] }>(
  request: () => Promise<T>,
): Promise<Omit<T, "items"> & { refs: Ref[]; loadedAt: number }> {
  await saved();
  const startedAt = useVersion.getState();
  const { items, ...rest } = await request();
  for (const item of items) {
    const ref = refOf(item);
    const { region: earlier, editedAt = 0 } = known.get(ref) ?? {};
    const region: Region =
      earlier && editedAt > startedAt ? { ...earlier, id: item.id } : { ...item, ref };
    region.answerId = earlier?.answerId;
    // Not every list carries these.
    region.score ??= earlier?.score ?? null;
    region.predicted_label_id ??= earlier?.predicted_label_id ?? null;
    known.set(ref, { region, editedAt });
  }
  useVersion.setState((version) => version + 1);
  return { ...rest, refs: items.map(refOf), loadedAt: startedAt };
}

const fetchRegion = (region_id: number) =>
  body(api.GET("/api/v1/regions/{region_id}", { params: { path: { region_id } } }));

export const fetchImageRegions = (image_id: number) =>
  everyItem((query) =>
    api.GET("/api/v1/images/{image_id}/regions", { params: { path: { image_id }, query } }),
  );

/** Reads regions anew, for what only the server works out, such as their sizes. */
export function reread(ids: number[]): void {
  const known = regionsWithIds(ids);
  // One that is back for a second look is shown as unanswered, which the server does not know.
  const wanted = [...new Set(ids)].filter((id) => !known.get(id)?.earlier);
  if (!wanted.length) return;
  // After a failure they stay as this tab has them, until their page reads them again.
  load(async () => ({ items: await Promise.all(wanted.map((id) => fetchRegion(id))) })).catch(
    () => undefined,
  );
}

/** Names a region in a write, which may be made before the region has its id. */
export type Target = Pick<Region, "id" | "ref" | "image_id">;

export const targetOf = ({ id, ref, image_id }: Region): Target => ({ id, ref, image_id });

/** Returns a region's id. The verdict that added it is earlier in the outbox, so it has one by now. */
export async function idOf({ id, ref, image_id }: Target): Promise<number> {
  if (id) return id;
  const region = (await fetchImageRegions(image_id)).find((each) => refOf(each) === ref);
  if (!region) throw new ApiError("The annotation that it belongs to was not saved", 404);
  return region.id;
}

export function regionsWithIds(ids: number[]): Map<number, Region> {
  const wanted = new Set(ids);
  const found = [...known.values()].filter(({ region }) => wanted.has(region.id));
  return new Map(found.map(({ region }) => [region.id, region]));
}

/** Returns false for a drawn region that was taken back, unless another verdict keeps it. */
export const exists = ({ own, added_by_key, status }: Region) =>
  !!own || !added_by_key || status !== "unreviewed";

export const isKnown = (ref: Ref) => known.has(ref);

export const volumesOf = (regions: Region[]) => [...new Set(regions.map((each) => each.volume_id))];
