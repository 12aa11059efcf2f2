/** Times in a video, in seconds from its start. */

/** Formats a time as 1:02:03 or 2:03, with that many decimals. It never rounds up. */
export function clockText(seconds: number, decimals = 0): string {
  const scale = 10 ** decimals;
  const parts = Math.floor(seconds * scale + 1e-6);
  const whole = Math.floor(parts / scale);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const padded = (value: number, digits = 2) => String(value).padStart(digits, "0");
  const start = hours ? `${hours}:${padded(minutes)}` : minutes;
  return `${start}:${padded(whole % 60)}${decimals ? `.${padded(parts % scale, decimals)}` : ""}`;
}

type Timed = { seconds: number };

/** Returns the index of the last of the sorted items that is not after that time, or -1. */
export function lastUpTo(items: Timed[], seconds: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle] as Timed).seconds <= seconds) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** Times are stored to the millisecond. */
const SAME_S = 0.0015;

export function itemAt<T extends Timed>(items: T[], seconds: number): T | undefined {
  const item = items[lastUpTo(items, seconds + SAME_S)];
  return item && seconds - item.seconds < SAME_S ? item : undefined;
}

/** Returns the first of the sorted items after that time, or with a negative `by` the last before. */
export const itemBeside = <T extends Timed>(items: T[], seconds: number, by: number) =>
  items[by > 0 ? lastUpTo(items, seconds + SAME_S) + 1 : lastUpTo(items, seconds - SAME_S)];

export function nearest<T extends Timed>(items: T[], seconds: number): T | undefined {
  const at = lastUpTo(items, seconds);
  const [before, after] = [items[at], items[at + 1]];
  if (!before || !after) return before ?? after;
  return seconds - before.seconds <= after.seconds - seconds ? before : after;
}
