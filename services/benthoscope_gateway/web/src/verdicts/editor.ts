/** Gives verdicts, shows them at once, and takes them back. */

import { nanoid } from "nanoid";
import { useState } from "react";
import type { Circle, Schemas } from "../api/client";
import { notify } from "../ui/notices";
import { post } from "./outbox";
import { edit, type Ref, type Region, refOf, regionOf } from "./regions";

type Verdict = Schemas["NewVerdict"];
export type Answer = Pick<Verdict, "decision" | "label_ids" | "reject_kind" | "circle">;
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

function verdictOn(region: Region, answer: Answer): Verdict {
  const place = region.id ? { region_id: region.id } : { region_key: region.added_by_key };
  return { key: nanoid(), ...place, ...answer };
}

function answered(region: Region, answer: Answer): Region {
  const { decision, label_ids = [], reject_kind = null } = answer;
  const circle = answer.circle ?? region.own?.circle ?? null;
  const moved = circle && (circle.x !== region.x || circle.y !== region.y || circle.r !== region.r);
  return {
    ...region,
    ...circle,
    outline: moved ? null : region.outline,
    status: STATUS[decision],
    label_ids,
    own: decision === "clear" ? null : { decision, label_ids, reject_kind, circle },
  };
}

/** Each step records a `place`, such as a page, to which its undo should lead back. */
export class Editor {
  private readonly steps: { before: Region[]; place: number }[] = [];

  constructor(private readonly jobId: number) {}

  /** One step, even if it answers nothing. */
  answer(refs: Ref[], answerFor: Answer | ((region: Region) => Answer), place = 0): void {
    const before = refs.map(regionOf);
    const changes = before.map((region) => {
      const answer = typeof answerFor === "function" ? answerFor(region) : answerFor;
      return { verdict: verdictOn(region, answer), after: answered(region, answer) };
    });
    this.apply(
      changes.map(({ verdict }) => verdict),
      changes.map(({ after }) => after),
    );
    this.steps.push({ before, place });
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
    };
    const answer = { ...accept(labelId), circle };
    this.apply([{ key, image_id: frame.image_id, ...answer }], [answered(blank, answer)]);
    this.steps.push({ before: [blank], place });
    return blank.ref;
  }

  /** Returns the place of the step that was taken back. */
  undo(): number | undefined {
    const step = this.steps.at(-1);
    if (!step) return void notify("There is nothing to undo here");
    const verdicts = step.before.flatMap((region) => [
      verdictOn(region, { decision: "clear" }),
      ...(region.own ? [verdictOn(region, region.own)] : []),
    ]);
    this.apply(verdicts, step.before);
    return this.steps.pop()?.place;
  }

  /** Stored first: what could not be stored must not look answered. */
  private apply(verdicts: Verdict[], regions: Region[]): void {
    if (verdicts.length) post({ job_id: this.jobId, verdicts });
    edit(regions);
  }
}

export function useEditor(jobId: number): Editor {
  return useState(() => new Editor(jobId))[0];
}
