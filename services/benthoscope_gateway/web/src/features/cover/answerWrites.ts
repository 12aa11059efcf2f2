/** Answers on sample points as they wait in the outbox, and what they will make of their points. */

import type { Schemas } from "../../lib/api/client";
import { MAX_BATCH } from "../../lib/api/limits";

export type SamplePoint = Schemas["SamplePoint"];
export type PointAnswer = Schemas["NewPointAnswer"];
export type AnswerWrite = { surveyId: number; answers: PointAnswer[] };

export function mergeAnswers(first: AnswerWrite, second: AnswerWrite): AnswerWrite | undefined {
  const answers = [...first.answers, ...second.answers];
  const fits = first.surveyId === second.surveyId && answers.length <= MAX_BATCH;
  return fits ? { ...first, answers } : undefined;
}

/** An extra point has no id until it is stored, and goes by the key of its first answer. */
const pointName = ({ point_id, point_key, key }: PointAnswer) => point_id ?? point_key ?? key;

/** Returns the refused answers on the points that the newer write does not answer. */
export function withoutReplaced(refused: AnswerWrite, newer: AnswerWrite): AnswerWrite | undefined {
  const answered = new Set(newer.answers.map(pointName));
  const answers = refused.answers.filter((answer) => !answered.has(pointName(answer)));
  return answers.length ? { ...refused, answers } : undefined;
}

/** Names a point in the same way before and after it is stored. */
export const refOf = ({ id, added_by_key }: SamplePoint) => added_by_key ?? id;

/** Returns the point as it will be once these answers of the agent are stored. */
export function withAnswers(point: SamplePoint, answers: PointAnswer[], agentId: number) {
  const last = answers.findLast((answer) =>
    [point.id, point.added_by_key].includes(pointName(answer)),
  );
  if (!last) return point;
  const { label_id, level = null } = last;
  if (label_id !== null) return { ...point, label_id, own: { label_id, level } };
  const other = point.opinions.find(({ agent_id, counts }) => counts && agent_id !== agentId);
  return { ...point, label_id: other?.label_id ?? null, own: null };
}
