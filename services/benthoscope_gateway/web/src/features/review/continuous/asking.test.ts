import { expect, test } from "vitest";
import { afterPage, NEVER_ASKED } from "./asking";

type Moment = Parameters<typeof afterPage>[1];

/** Returns the questions of 60 pages, by the page after which each came. */
function questions(momentAt: (page: number) => Partial<Moment>) {
  const found: Record<number, string> = {};
  let asked = NEVER_ASKED;
  for (let page = 0; page < 60; page++) {
    const usual: Moment = { state: "picking", mayFinish: true, aim: 0.9, toFit: 20, modelId: null };
    const [question, next] = afterPage(asked, { ...usual, ...momentAt(page) });
    if (question) found[page] = question;
    asked = next;
  }
  return found;
}

test("she is asked to fit circles once for each detector, with a pause, and three times at most", () => {
  expect(questions(() => ({ toFit: 0 }))).toEqual({});
  expect(questions(() => ({}))).toEqual({ 0: "fit" });
  expect(questions((page) => ({ modelId: page || null }))).toEqual({
    0: "fit",
    6: "fit",
    12: "fit",
  });
});

test("she is advised to stop once for each aim, even if the advice comes and goes", () => {
  const moment = (page: number): Partial<Moment> => ({
    toFit: 0,
    state: page % 2 ? "enough" : "picking",
    aim: page < 30 ? 0.9 : 0.95,
  });
  expect(questions(moment)).toEqual({ 1: "stop", 31: "stop" });
  expect(questions((page) => ({ state: "enough", mayFinish: page > 8 }))).toEqual({ 9: "stop" });
});
