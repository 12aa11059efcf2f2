/** The regions that this tab knows, with its own answers applied ahead of the server's. */

import { create } from "zustand";
import type { Schemas } from "../../lib/api/client";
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
  for (const region of regions) known.set(region.ref, { region, editedAt });
  useVersion.setState(editedAt);
}

export function refOf(region: Pick<Region, "id" | "added_by_key">): Ref {
  return region.added_by_key ? `key ${region.added_by_key}` : String(region.id);
}

/** Reads regions from the server. An answer given while the request is under way is kept. */
export async function load<T extends { items: Schemas["Region"][] }>(
  request: () => Promise<T>,
): Promise<Omit<T, "items"> & { refs: Ref[] }> {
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
  return { ...rest, refs: items.map(refOf) };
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
