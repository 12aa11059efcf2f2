/** Sends answers through the outbox, and shows points with the answers that are newer than they. */

import { create } from "zustand";
import { api, body, type Schemas } from "../../lib/api/client";
import { recountSoon } from "../../lib/api/queries";
import { session } from "../../lib/api/session";
import { defineWrite, useWaiting } from "../../lib/outbox";
import type { Frame } from "../annotations/editor";
import {
  type AnswerWrite,
  mergeAnswers,
  refOf,
  type SamplePoint,
  withAnswers,
  withoutReplaced,
} from "./answerWrites";
import { type Fetched, inSurvey } from "./queries";

/** The points that the server has returned for stored answers, by id, with the time of each. */
const useStored = create(() => ({ byId: new Map<number, { point: SamplePoint; at: number }>() }));

export const ANSWERS = defineWrite<AnswerWrite, Schemas["AnsweredPoints"]>({
  name: "point answers",
  noun: "point label",
  count: ({ answers }) => answers.length,
  send: ({ surveyId, answers }, signal) =>
    body(
      api.POST("/api/v1/cover-surveys/{survey_id}/answers", {
        params: inSurvey(surveyId),
        body: { answers },
        signal,
      }),
    ),
  merge: mergeAnswers,
  remainder: withoutReplaced,
  onStored(_, { items }) {
    const { byId } = useStored.getState();
    for (const point of items) byId.set(point.id, { point, at: performance.now() });
    useStored.setState({ byId });
    recountSoon();
  },
});

/** Returns a point as it is stored now. It keeps the suggestions that she has been shown. */
export function asStored(point: SamplePoint, askedAt: number): SamplePoint {
  const stored = useStored.getState().byId.get(point.id);
  return stored && stored.at > askedAt
    ? { ...stored.point, suggestions: point.suggestions }
    : point;
}

function useWaitingAnswers(surveyId: number) {
  const writes = useWaiting(ANSWERS).filter((write) => write.surveyId === surveyId);
  return writes.flatMap(({ answers }) => answers);
}

/** Returns a function that gives fetched points with all her answers, stored or still waiting. */
export function useAnswered(surveyId: number) {
  useStored();
  const waiting = useWaitingAnswers(surveyId);
  return ({ items, askedAt }: Fetched): SamplePoint[] =>
    items.map((point) => withAnswers(asStored(point, askedAt), waiting, session().agent.id));
}

/** Returns an extra point that the server does not have yet. */
export function unsentPoint(surveyId: number, frame: Frame, key: string, x: number, y: number) {
  return {
    ...{ ...frame, x, y, id: 0, survey_id: surveyId, added_by_key: key },
    ...{ number: null, is_extra: true, is_set_aside: false, is_disputed: false },
    ...{ label_id: null, machine_label_id: null, own: null, opinions: [], suggestions: [] },
  } satisfies SamplePoint;
}

/** Returns an image's points, with the extra ones that she has placed since they were fetched. */
export function useImagePoints(surveyId: number, frame: Frame, fetched: Fetched): SamplePoint[] {
  const answered = useAnswered(surveyId);
  const stored = [...useStored().byId.values()]
    .filter(({ at }) => at > fetched.askedAt)
    .map(({ point }) => point)
    .filter((point) => point.survey_id === surveyId && point.image_id === frame.image_id);
  const unsent = useWaitingAnswers(surveyId)
    .filter(({ image_id }) => image_id === frame.image_id)
    .map(({ key, x, y }) => unsentPoint(surveyId, frame, key, x ?? 0, y ?? 0));
  const byRef = new Map<string | number, SamplePoint>();
  for (const point of [...fetched.items, ...stored, ...unsent]) {
    if (!byRef.has(refOf(point))) byRef.set(refOf(point), point);
  }
  const points = answered({ ...fetched, items: [...byRef.values()] });
  return points.filter(({ is_extra, label_id }) => !is_extra || label_id !== null);
}
