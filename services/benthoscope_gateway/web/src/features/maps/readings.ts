/** What each image says of the chosen taxon. */

import type { Schemas } from "../../lib/api/client";

export type Measure = "density" | "count" | "cover";

/** How an image is drawn. Of several in one dot, the last of these decides. */
export const Mark = {
  /** A place on a path that is no image. */
  nothing: 0,
  noFigure: 1,
  unreviewed: 2,
  none: 3,
  /** Some have been found, but its review is not finished. */
  seen: 4,
  some: 5,
} as const;
export type Mark = (typeof Mark)[keyof typeof Mark];

export type Reading = {
  mark: Mark;
  /** The animals, or the percent of cover. */
  amount: number;
  /** What the amount is divided by: square metres, or one image. Without a figure it is 0. */
  extent: number;
  state?: Schemas["ImageState"];
};

export const UNREVIEWED: Reading = {
  mark: Mark.unreviewed,
  amount: 0,
  extent: 0,
  state: "unreviewed",
};
/** For a map that shows only where the images are. */
export const PLAIN: Reading = { mark: Mark.some, amount: 0, extent: 0 };

/** Returns the readings by image id. It follows `VolumeFigures.of` of the Python client. */
export function readingsOf(volumes: Schemas["VolumeFigures"][], key: string, measure: Measure) {
  const readings = new Map<number, Reading>();
  for (const { image_ids, bases, basis_indices, areas_m2, values } of volumes) {
    const states = bases.map((each) => (each.unsearched.includes(key) ? "unreviewed" : each.state));
    const amounts = new Float64Array(image_ids.length);
    const own = values[key];
    own?.indices.forEach((index, at) => {
      amounts[index] = (own.values[at] ?? 0) * (measure === "cover" ? 100 : 1);
    });
    image_ids.forEach((id, index) => {
      const state = states[basis_indices[index] ?? 0] ?? "unreviewed";
      const extent = measure === "density" ? (areas_m2?.[index] ?? 0) : 1;
      readings.set(id, readingOf(state, amounts[index] ?? 0, extent));
    });
  }
  return readings;
}

export function readingOf(state: Schemas["ImageState"], amount: number, extent: number): Reading {
  if (state === "unreviewed") {
    return { mark: amount ? Mark.seen : Mark.unreviewed, amount, extent: 0, state };
  }
  if (state === "overlapped" || state === "unusable" || !extent) {
    return { mark: Mark.noFigure, amount, extent: 0, state };
  }
  return { mark: amount ? Mark.some : Mark.none, amount, extent, state };
}
