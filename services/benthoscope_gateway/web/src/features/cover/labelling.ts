/** Labels points, and notes each step in the undo history. */

import { useMutation } from "@tanstack/react-query";
import { nanoid } from "nanoid";
import { can, session } from "../../lib/api/session";
import { outbox } from "../../lib/outbox";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { defineUndo, undoLast } from "../../lib/undo";
import { type Frame, mayAnswer, useEditor } from "../annotations/editor";
import type { Point } from "../annotations/geometry";
import { createLabel } from "../labels/queries";
import type { Tree } from "../labels/tree";
import type { PointAnswer, SamplePoint } from "./answerWrites";
import { ANSWERS } from "./points";
import type { Survey } from "./queries";

const UNCLEAR = "Unclear";

type Answer = Omit<PointAnswer, "key">;
type AnswerStep = { surveyId: number; earlier: Answer[] };

function post(surveyId: number, answers: Answer[]): void {
  const keyed = answers.map((answer) => ({ ...answer, key: nanoid() }));
  outbox().post(ANSWERS, { surveyId, answers: keyed });
}

// An undo replaces only her own answer, so a colleague's later one needs no guard.
const ANSWER_STEPS = defineUndo<AnswerStep>({
  name: "point answers",
  revert: ({ surveyId, earlier }) => post(surveyId, earlier),
});

const targetOf = ({ id, added_by_key }: SamplePoint) =>
  id ? { point_id: id } : { point_key: added_by_key };

/** Returns the answer that makes hers what it is on this point: a ruling only if it was one. */
function restoring(point: SamplePoint): Answer {
  const mine = point.opinions.find(({ agent_id }) => agent_id === session().agent.id);
  const overrule = !!mine?.overrules && mine.counts && can("admin");
  return { ...targetOf(point), label_id: null, ...(point.own && { ...point.own, overrule }) };
}

/** The label that a point is shown with. In a dispute that is her own. */
export const shownLabel = ({ label_id, own, is_disputed }: SamplePoint, tree: Tree) =>
  tree.atLevel(is_disputed && own ? own.label_id : label_id);

export const isOpen = ({ label_id }: SamplePoint) => label_id === null;

/** The suggestions that can be shown. A label that this tab has not read yet has no name. */
export const choicesFor = ({ suggestions }: SamplePoint, tree: Tree) =>
  suggestions.filter(({ label_id }) => tree.get(label_id));

export const suggestedLabel = (point: SamplePoint, tree: Tree) =>
  choicesFor(point, tree)[0]?.label_id ?? null;

const imageOf = ({ image_id, filename }: Frame) => ({ id: image_id, filename });

export type Labelling = ReturnType<typeof useLabelling>;

/** Each step records a `position`, such as a page, which `undo` returns. */
export function useLabelling(surveyId: number, tree: Tree) {
  const editor = useEditor();
  const making = useMutation({
    mutationFn: () => createLabel({ name: UNCLEAR, kind: "artefact" }),
  });

  /** One step. Null takes her answer back. */
  function give(
    points: SamplePoint[],
    labelFor: (point: SamplePoint) => number | null,
    position?: number,
  ) {
    const [first] = points;
    if (!first || !mayAnswer()) return;
    const answers = points.map((point) => ({
      ...targetOf(point),
      label_id: labelFor(point),
      level: tree.level,
      // She cannot rule against an answer that she has not seen.
      overrule: isOpen(point) ? false : undefined,
    }));
    post(surveyId, answers);
    const isOneImage = points.every(({ image_id }) => image_id === first.image_id);
    const step = { surveyId, earlier: points.map(restoring) };
    editor.record(ANSWER_STEPS, step, {
      what: `your change to ${counted(points.length, "point")}`,
      image: isOneImage ? imageOf(first) : undefined,
      position,
    });
  }

  /** Places an extra point. */
  function place(frame: Frame, { x, y }: Point, label_id: number) {
    const key = nanoid();
    const answer = { key, image_id: frame.image_id, x, y, label_id, level: tree.level };
    outbox().post(ANSWERS, { surveyId, answers: [answer] });
    const step = { surveyId, earlier: [{ point_key: key, label_id: null }] };
    editor.record(ANSWER_STEPS, step, { what: "the extra point", image: imageOf(frame) });
  }

  /** Passes on the label of points that cannot be told. It is made when it is first needed. */
  function withUnclear(use: (labelId: number) => void) {
    const known = tree.find(UNCLEAR);
    if (!known) making.mutate(undefined, { onSuccess: ({ id }) => use(id) });
    else if (known.kind === "artefact") use(known.id);
    else notify(`${known.name} would count as cover. Under Labels, make its kind “artefact”.`);
  }
  return { give, place, withUnclear, undo: () => editor.undo() };
}

/** Takes back her last step. If it was in this survey, returns its image and its first point. */
export function undoLastStep({ id, volume_id }: Survey, shownImageId: number) {
  const step = undoLast(volume_id, shownImageId);
  if (step?.kind !== ANSWER_STEPS.name) return undefined;
  const { surveyId, earlier } = step.data as AnswerStep;
  return surveyId === id ? { imageId: step.image?.id, pointId: earlier[0]?.point_id } : undefined;
}
