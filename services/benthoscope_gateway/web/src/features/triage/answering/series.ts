/** The clock of one block of the rapid view. */

import { attribute, type Reading, type Showing, SPREAD_MS } from "./attribution";

const LEAD_IN_MS = 800;

type Plan = {
  count: number;
  intervalMs: number;
  reactionMs: number;
  /** It must draw at once. Null is the blank before and after the pictures. */
  show: (index: number | null) => void;
  /** With a reading for each picture that had its full time. */
  onEnd: (readings: Reading[]) => void;
};

export type Series = { press: (at: number) => void; stop: () => void };

export function playSeries({ count, intervalMs, reactionMs, show, onEnd }: Plan): Series {
  const showings: Showing[] = [];
  const presses: number[] = [];
  let timer = setTimeout(() => step(0), LEAD_IN_MS);

  // Each is timed from its own start, so that a stalled browser never cuts a picture short.
  function step(index: number, previousFrom?: number) {
    show(index < count ? index : null);
    const now = performance.now();
    if (previousFrom !== undefined) showings.push({ from: previousFrom, to: now });
    timer =
      index < count
        ? setTimeout(() => step(index + 1, now), intervalMs)
        : setTimeout(() => end(), reactionMs + SPREAD_MS);
  }
  function end(stoppedAt?: number) {
    clearTimeout(timer);
    onEnd(attribute(showings, presses, reactionMs, stoppedAt));
  }
  return { press: (at) => presses.push(at), stop: () => end(performance.now()) };
}
