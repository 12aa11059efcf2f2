/** The classes of values that the colours stand for. */

import type { Reading } from "./readings";

// From the viridis scale, which also reads without colour vision. Its darkest end is left out,
// since it would vanish on the dark page.
const COLOURS = ["#4a63b8", "#2c8fb0", "#1fb390", "#6ccd5a", "#c2df23", "#fff04d"];
const SERIES = [[1, 2, 5], [1, 3], [1]];
const HIGH_SHARE = 0.98;

/**
 * Returns the round values at which the colour changes.
 *
 * They do not depend on the view. They reach from about the overall figure, which the dots of a
 * far view have, to the high figures of single images.
 */
export function breaksOf(readings: Reading[]): number[] {
  const known = readings.filter(({ extent }) => extent);
  const found = known.filter(({ amount }) => amount);
  const values = Float64Array.from(found, ({ amount, extent }) => amount / extent).sort();
  const high = values[Math.floor(HIGH_SHARE * values.length)];
  if (high === undefined) return [];
  const sum = (of: "amount" | "extent") => known.reduce((total, each) => total + each[of], 0);
  const low = Math.min(sum("amount") / sum("extent"), high) / 4;
  const choices = SERIES.map((digits) => roundValues(digits, low, high));
  const fitting = choices.find(({ length }) => length < COLOURS.length);
  return fitting ?? roundValues([1], low, high).slice(1 - COLOURS.length);
}

function roundValues(digits: number[], low: number, high: number): number[] {
  const values: number[] = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    values.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  return values.filter((value) => value > low && value <= high);
}

export const classOf = (value: number, breaks: number[]) =>
  breaks.findLastIndex((limit) => value >= limit) + 1;

/** Returns one colour for each class, spread over the whole scale. */
export const coloursOf = (breaks: number[]): string[] =>
  [0, ...breaks].map((_, at) => {
    const share = breaks.length ? at / breaks.length : 1;
    return COLOURS[Math.round(share * (COLOURS.length - 1))] as string;
  });
