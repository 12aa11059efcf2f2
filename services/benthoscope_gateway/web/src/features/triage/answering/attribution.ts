/** Which pictures of a rapid series were meant by the presses of a key. All times are in ms. */

/** While a picture was on screen. */
export type Showing = { from: number; to: number };
export type Reading = "there" | "unclear" | "nothing" | "unanswered";

/** How far a press may stray from her usual reaction time. */
export const SPREAD_MS = 100;

/**
 * A press means the picture that was on screen one reaction time earlier, and leaves a neighbour
 * within the spread unclear. A picture stays unanswered if the series was stopped while a press
 * for it could still have come.
 */
export function attribute(
  showings: Showing[],
  presses: number[],
  reactionMs: number,
  stoppedAt = Number.POSITIVE_INFINITY,
): Reading[] {
  const moments = presses.map((press) => press - reactionMs);
  return showings.map(({ from, to }) => {
    const isMeant = (slack: number) => moments.some((at) => from - slack <= at && at < to + slack);
    if (isMeant(0)) return "there";
    if (to + reactionMs + SPREAD_MS > stoppedAt) return "unanswered";
    return isMeant(SPREAD_MS) ? "unclear" : "nothing";
  });
}
