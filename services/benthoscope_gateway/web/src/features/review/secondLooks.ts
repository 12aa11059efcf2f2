/** A queue may bring a region that she has rejected back once, to be answered anew. */

import type { Schemas } from "../../lib/api/client";
import type { Region } from "../annotations/regions";

/** Makes a rejected region that is back for a second look appear unanswered. */
export function asOpen(region: Schemas["Region"]): Omit<Region, "ref"> {
  return region.own?.decision === "reject"
    ? { ...region, own: null, earlier: region.own, status: "unreviewed" }
    : region;
}

export const awaitsSecondLook = ({ earlier, own }: Region) => !!earlier && !own;

/** Returns the region as a page shows it. On the page where she rejected it, it stays rejected. */
export function asOnPage(region: Region, secondLookIds?: number[]): Region {
  return awaitsSecondLook(region) && secondLookIds?.includes(region.id) === false
    ? { ...region, own: region.earlier ?? null, status: "rejected" }
    : region;
}
