/** Which question to put to her at a page turn. Each is asked seldom, so that none nags. */

import type { State } from "./standing";

export type Question = "fit" | "stop";

/** What she has been asked in a job. */
type Asked = {
  /** The detector at each time that she was asked to fit circles. Null stands for none. */
  fitAt: (number | null)[];
  /** Each aim at which she was advised to stop. */
  stopAt: number[];
  /** The pages that she has answered since the last question. */
  pagesSince: number;
};

const MAX_FIT_QUESTIONS = 3;
const QUIET_PAGES = 5;

export const NEVER_ASKED: Asked = { fitAt: [], stopAt: [], pagesSince: QUIET_PAGES };

type Moment = {
  state: State;
  mayFinish: boolean;
  aim: number;
  toFit: number;
  modelId: number | null;
};

/** Returns the question that is due now that she has answered a page, and what to remember. */
export function afterPage(
  asked: Asked,
  { state, mayFinish, aim, toFit, modelId }: Moment,
): [Question | undefined, Asked] {
  const { fitAt, stopAt, pagesSince } = asked;
  if (state === "enough" && mayFinish && !stopAt.includes(aim))
    return ["stop", { fitAt, stopAt: [...stopAt, aim], pagesSince: 0 }];
  const isUseful = toFit > 0 && (state === "picking" || state === "waiting");
  const isNew = !fitAt.includes(modelId) && fitAt.length < MAX_FIT_QUESTIONS;
  if (isUseful && isNew && pagesSince >= QUIET_PAGES)
    return ["fit", { fitAt: [...fitAt, modelId], stopAt, pagesSince: 0 }];
  return [undefined, { ...asked, pagesSince: pagesSince + 1 }];
}
