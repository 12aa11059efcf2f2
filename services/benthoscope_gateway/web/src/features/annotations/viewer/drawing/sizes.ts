/** What the sizes and places of an image's regions say about a new shape. */

import type { Circle } from "../../../../lib/api/client";
import { distance } from "../../geometry";
import type { Region } from "../../regions";

export const NEW_RADIUS = 20;
// A shape that differs more in size is another animal, such as one that sits on a sponge.
const MAX_RADIUS_RATIO = 3;
const FEWEST_ALIKE = 5;
const MAX_QUARTILE_RATIO = 1.6;

/** Returns the median radius. Points have none. */
export function usualRadius(regions: Pick<Region, "r" | "geometry">[]): number | undefined {
  const radii = regions.filter(({ geometry }) => geometry.shape !== "point").map(({ r }) => r);
  return radii.sort((a, b) => a - b)[radii.length >> 1];
}

/** Whether the shape's radius is about that of its animal. */
export const isSized = ({ geometry: { shape } }: Pick<Region, "geometry">) =>
  shape !== "point" && shape !== "line";

/** Returns the median radius, if enough shapes agree on it for it to hold for the next animal. */
export function agreedRadius(regions: Pick<Region, "r" | "geometry">[]): number | undefined {
  const radii = regions
    .filter(isSized)
    .map(({ r }) => r)
    .sort((a, b) => a - b);
  if (radii.length < FEWEST_ALIKE) return undefined;
  const quartile = (nth: number) => radii[Math.round((nth * (radii.length - 1)) / 4)] ?? 0;
  return quartile(3) <= MAX_QUARTILE_RATIO * quartile(1) ? quartile(2) : undefined;
}

/** Returns the nearest region that marks the same animal as this circle. */
export function onSameAnimal(regions: Region[], circle: Circle): Region | undefined {
  function isSame(other: Region): boolean {
    if (other.geometry.shape === "point") return distance(other, circle) < circle.r / 2;
    const [smaller, larger] = [Math.min(other.r, circle.r), Math.max(other.r, circle.r)];
    return distance(other, circle) < smaller / 2 && larger < MAX_RADIUS_RATIO * smaller;
  }
  return regions.filter(isSame).sort((a, b) => distance(a, circle) - distance(b, circle))[0];
}
