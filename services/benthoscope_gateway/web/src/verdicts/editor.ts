/** Gives verdicts, shows them at once, and takes them back. */

import { nanoid } from "nanoid";
import { useState } from "react";
import type { Circle, Schemas } from "../api/client";
import { can } from "../api/session";
import { useLimit, withinLimit } from "../labels/levels";
import { useTree } from "../labels/queries";
import { type Place, usePlace } from "../pages/place";
import { counted } from "../ui/format";
import { notify } from "../ui/notices";
import { post } from "./outbox";
import { edit, type Ref, type Region, refOf, regionOf } from "./regions";

type Verdict = Schemas["NewVerdict"];
export type Answer = Pick<Verdict, "decision" | "label_ids" | "reject_kind" | "circle" | "level">;
export type Frame = Pick<Region, "image_id" | "filename" | "image_width" | "image_height">;

const STATUS = {
  accept: "accepted",
  reject: "rejected",
  unsure: "unsure",
  clear: "unreviewed",
} as const;

export const accept = (labelId: number | null): Answer => ({
  decision: "accept",
  label_ids: labelId === null ? [] : [labelId],
});

const allowed = (answer: Answer): Answer =>
  answer.label_ids ? { ...answer, label_ids: withinLimit(answer.label_ids) } : answer;

function verdictOn(region: Region, answer: Answer): Verdict {
  const place = region.id ? { region_id: region.id } : { region_key: region.added_by_key };
  return {
    key: nanoid(),
    ...place,
    ...allowed((answer.decision === "clear" && region.earlier) || answer),
  };
}

function answered(region: Region, answer: Answer): Region {
  const { decision, label_ids = [], reject_kind = null, level = null } = allowed(answer);
  const circle = answer.circle ?? region.own?.circle ?? null;
  const moved = circle && (circle.x !== region.x || circle.y !== region.y || circle.r !== region.r);
  const own = decision === "clear" ? null : { decision, label_ids, reject_kind, circle, level };
  if (reject_kind === "left_on_page" && region.status === "accepted") return { ...region, own };
  return {
    ...region,
    ...circle,
    outline: moved ? null : region.outline,
    status: STATUS[decision],
    label_ids,
    own,
  };
}

/** For a gesture that would give a verdict. A viewer is told why nothing happens. */
export function mayAnswer(): boolean {
  if (!can("annotator")) notify("A viewer cannot answer. An admin can make you an annotator");
  return can("annotator");
}

// All views share one history, so that a slip can still be undone after a look elsewhere.
const steps: { before: Region[]; editor: Editor; place: number; onUndo?: () => void }[] = [];

/** One for each view. A step records a `place` in it, such as a page, that its undo leads back to. */
export class Editor {
  constructor(private readonly within: Place) {}

  /** One step, even if it answers nothing. */
  answer(refs: Ref[], answerFor: Answer | ((region: Region) => Answer), place = 0): void {
    if (!mayAnswer()) return;
    const before = refs.map(regionOf);
    const changes = before.map((region) => {
      const answer = typeof answerFor === "function" ? answerFor(region) : answerFor;
      return { verdict: verdictOn(region, answer), after: answered(region, answer) };
    });
    this.apply(
      changes.map(({ verdict }) => verdict),
      changes.map(({ after }) => after),
    );
    steps.push({ before, editor: this, place });
  }

  add(frame: Frame, circle: Circle, labelId: number | null, place = 0): Ref {
    const key = nanoid();
    const identity = { id: 0, added_by_key: key };
    const blank: Region = {
      ...frame,
      ...circle,
      ...identity,
      ref: refOf(identity),
      patch: { x: circle.x, y: circle.y, side: 3 * circle.r },
      outline: null,
      status: "unreviewed",
      label_ids: [],
      own: null,
      score: null,
      predicted_label_id: null,
      track_length: 1,
    };
    const answer = { ...accept(labelId), circle };
    this.apply([{ key, image_id: frame.image_id, ...answer }], [answered(blank, answer)]);
    steps.push({ before: [blank], editor: this, place });
    return blank.ref;
  }

  /** One step that puts regions back as they were `earlier`. */
  restore(earlier: Region[], place = 0, onUndo?: () => void): void {
    if (!mayAnswer()) return;
    const before = earlier.map(({ ref }) => regionOf(ref));
    this.putBack(earlier);
    steps.push({ before, editor: this, place, onUndo });
  }

  /** Returns the place of the step that was taken back, if it is in this view. */
  undo(): number | undefined {
    const step = steps.at(-1);
    if (step?.editor.within.volumeId !== this.within.volumeId)
      return void notify("There is nothing to undo");
    this.putBack(step.before);
    steps.pop();
    step.onUndo?.();
    if (step.editor === this) return step.place;
    notify(`Took back ${counted(step.before.length, "verdict")} from an earlier view`);
  }

  private putBack(regions: Region[]): void {
    const verdicts = regions.flatMap((region) => [
      verdictOn(region, { decision: "clear" }),
      ...(region.own ? [verdictOn(region, region.own)] : []),
    ]);
    this.apply(verdicts, regions);
  }

  /** Stored first: what could not be stored must not look answered. */
  private apply(verdicts: Verdict[], regions: Region[]): void {
    if (verdicts.length) post({ job_id: this.within.job?.id, verdicts });
    edit(regions);
  }
}

export function useEditor(): Editor {
  const within = usePlace();
  // Keeps at hand what `withinLimit` reads.
  useTree(useLimit());
  return useState(() => new Editor(within))[0];
}
