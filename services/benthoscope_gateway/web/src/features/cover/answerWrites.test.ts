import { expect, test } from "vitest";
import { mergeAnswers, type SamplePoint, withAnswers, withoutReplaced } from "./answerWrites";

const [ME, COLLEAGUE, SAND, CORAL] = [1, 2, 10, 11];
const point = (more: object) =>
  ({
    id: 5,
    added_by_key: null,
    label_id: null,
    own: null,
    opinions: [],
    ...more,
  }) as unknown as SamplePoint;
const answer = (point_id: number, label_id: number | null) => ({ key: "k", point_id, label_id });

test("her last waiting answer on a point is the one that shows", () => {
  const waiting = [answer(5, SAND), answer(5, CORAL), answer(6, SAND)];
  expect(withAnswers(point({}), waiting, ME).own?.label_id).toBe(CORAL);
  expect(withAnswers(point({ id: 7 }), waiting, ME).label_id).toBeNull();
});

test("taking her answer back leaves a colleague's, and never a machine's", () => {
  const machine = { agent_id: 3, label_id: SAND, counts: false };
  const mine = { agent_id: ME, label_id: SAND, counts: true };
  const theirs = { agent_id: COLLEAGUE, label_id: CORAL, counts: true };
  const left = (...opinions: object[]) =>
    withAnswers(point({ label_id: SAND, opinions }), [answer(5, null)], ME).label_id;
  expect(left(machine, mine, theirs)).toBe(CORAL);
  expect(left(machine, mine)).toBeNull();
});

test("an extra point is answered by its key until it has an id", () => {
  const placed = { key: "first", image_id: 1, x: 2, y: 3, label_id: SAND };
  const changed = { key: "second", point_key: "first", label_id: CORAL };
  const extra = point({ id: 0, added_by_key: "first" });
  expect(withAnswers(extra, [placed], ME).label_id).toBe(SAND);
  expect(withAnswers(extra, [placed, changed], ME).label_id).toBe(CORAL);
});

test("a refused answer gives way to a newer one, and surveys are never sent together", () => {
  const refused = { surveyId: 1, answers: [answer(5, SAND), answer(6, SAND)] };
  const newer = { surveyId: 1, answers: [answer(5, CORAL)] };
  expect(withoutReplaced(refused, newer)?.answers).toEqual([answer(6, SAND)]);
  expect(mergeAnswers(refused, newer)?.answers).toHaveLength(3);
  expect(mergeAnswers(refused, { ...newer, surveyId: 2 })).toBeUndefined();
});
