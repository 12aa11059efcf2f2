/** A page is fetched before the one ahead of it is answered, so its annotations are out of date. */

import type { Region } from "../annotations/regions";

// As on the server: an animal may be larger than its patch.
const VIEW_IN_PATCH_SIDES = 1.25;

function shows({ patch }: Region, { x, y, r }: Region): boolean {
  const beyond = (offset: number) =>
    Math.max(Math.abs(offset) - (VIEW_IN_PATCH_SIDES * patch.side) / 2, 0);
  return Math.hypot(beyond(x - patch.x), beyond(y - patch.y)) < r;
}

/** Returns the region with the annotations that lie in its patch now, including this visit's. */
export function withCurrentAnnotations(region: Region, visited: Region[]): Region {
  const neighbours = visited.filter(
    ({ id, image_id }) => image_id === region.image_id && id !== region.id,
  );
  if (!neighbours.length) return region;
  const annotations = [
    ...region.annotations.filter(({ region_id }) => !neighbours.some(({ id }) => id === region_id)),
    ...neighbours
      .filter((other) => other.status === "accepted" && shows(region, other))
      .map(({ id, x, y, r, label_ids }) => ({ region_id: id, x, y, r, label_ids })),
  ];
  if (!annotations.length && !region.annotations.length) return region;
  return { ...region, annotations, on_annotation: region.on_annotation && annotations.length > 0 };
}

/** Returns whether the region is unanswered, and its animal is not annotated either. */
export const needsAnswer = ({ own, on_annotation }: Region) => !own && !on_annotation;
