/** Gives verdicts, shows them at once, and takes them back. */

import { nanoid } from "nanoid";
import { useState } from "react";
import type { Circle, Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { useWorkspace, type Workspace } from "../../lib/api/workspace";
import { ask } from "../../lib/ui/dialogs/confirming";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { useLimit, withinLimit } from "../labels/levels";
import { knownTree, useTree } from "../labels/queries";
import { withCircle } from "./geometry";
import { isMine, listOpinions, opponents } from "./opinions";
import { edit, type Ref, type Region, refOf, regionOf } from "./regions";
import { postVerdicts } from "./verdicts";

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
  const target = region.id ? { region_id: region.id } : { region_key: region.added_by_key };
  // Her earlier reject comes back as it was, and is no ruling against what was said since.
  const earlier = answer.decision === "clear" && region.earlier;
  return {
    key: nanoid(),
    ...target,
    ...(earlier ? { ...allowed(earlier), overrule: false } : allowed(answer)),
  };
}

function answered(region: Region, answer: Answer): Region {
  const { decision, label_ids = [], reject_kind = null, level = null } = allowed(answer);
  const circle = answer.circle ?? region.own?.circle ?? null;
  const moved = circle ? withCircle(region, circle) : region;
  // An undo sends this geometry again. Without one, the server fits the region's shape to the circle.
  const geometry = region.own?.geometry ? moved.geometry : null;
  const own =
    decision === "clear" ? null : { decision, label_ids, reject_kind, circle, geometry, level };
  const answerId = nanoid();
  if (reject_kind === "left_on_page" && region.status === "accepted") {
    return { ...region, own, answerId };
  }
  const disputes = opponents(region, allowed(answer), knownTree()).length > 0;
  return {
    ...moved,
    status: disputes ? "disputed" : STATUS[decision],
    label_ids: disputes ? [] : label_ids,
    own,
    answerId,
  };
}

/** Returns the `overrule` with which an undo restores an answer: a ruling only if it was one. */
function earlierOverrule({ status, opinions }: Region): Pick<Verdict, "overrule"> {
  const mine = opinions.find(isMine);
  if (status === "disputed" || mine?.counts === false) return { overrule: false };
  return mine?.overrules && can("admin") ? { overrule: true } : {};
}

type Change = { region: Region; answer: Answer };

const opponentsOf = ({ region, answer }: Change) => opponents(region, allowed(answer), knownTree());

function mayDispute(changes: Change[]): Promise<boolean> {
  const annotations = counted(changes.length, "annotation");
  const others = listOpinions(changes.flatMap(opponentsOf), knownTree());
  return ask({
    title: `Dispute ${annotations}?`,
    text:
      `Your answer disagrees with what others have said (${others}). It would take ` +
      `${annotations} out of the exports, until all agree or an admin settles the dispute.`,
    action: "Dispute",
  });
}

/** Returns whether the user may give verdicts, and tells a viewer why nothing happens. */
export function mayAnswer(): boolean {
  if (!can("annotator")) notify("A viewer cannot answer. An admin can make you an annotator");
  return can("annotator");
}

// All views share one history, so that a slip can still be undone after a look elsewhere.
const steps: { before: Region[]; editor: Editor; position: number; onUndo?: () => void }[] = [];

/** Gives one view's verdicts. Each step records a `position`, such as a page, for its undo. */
export class Editor {
  constructor(private readonly within: Workspace) {}

  /** One step, even if it answers nothing. She is asked before it disputes an annotation. */
  answer(refs: Ref[], answerFor: Answer | ((region: Region) => Answer), position = 0): void {
    if (!mayAnswer()) return;
    const changes = refs.map(regionOf).map((region) => ({
      region,
      answer: typeof answerFor === "function" ? answerFor(region) : answerFor,
    }));
    const held = changes.filter(
      (change) => change.region.status === "accepted" && opponentsOf(change).length > 0,
    );
    const step = { before: [] as Region[], editor: this, position };
    const give = (given: Change[]) => {
      this.apply(
        given.map(({ region, answer }) => verdictOn(region, answer)),
        given.map(({ region, answer }) => answered(region, answer)),
      );
      step.before.push(...given.map(({ region }) => region));
      if (!steps.includes(step)) steps.push(step);
    };
    const harmless = changes.filter((change) => !held.includes(change));
    if (harmless.length || !held.length) give(harmless);
    if (held.length) void mayDispute(held).then((agrees) => agrees && give(held));
  }

  add(frame: Frame, circle: Circle, labelId: number | null, position = 0): Ref {
    const key = nanoid();
    const identity = { id: 0, added_by_key: key };
    const blank: Region = {
      ...frame,
      ...circle,
      ...identity,
      ref: refOf(identity),
      patch: { x: circle.x, y: circle.y, side: 3 * circle.r },
      geometry: { shape: "circle", points: [circle.x, circle.y, circle.r] },
      outline: null,
      status: "unreviewed",
      label_ids: [],
      own: null,
      score: null,
      predicted_label_id: null,
      track_length: 1,
      opinions: [],
      annotations: [],
      on_annotation: false,
      merged_count: 0,
    };
    const answer = { ...accept(labelId), circle };
    this.apply([{ key, image_id: frame.image_id, ...answer }], [answered(blank, answer)]);
    steps.push({ before: [blank], editor: this, position });
    return blank.ref;
  }

  /** One step that puts regions back as they were `earlier`. */
  restore(earlier: Region[], position = 0, onUndo?: () => void): void {
    if (!mayAnswer()) return;
    const before = earlier.map(({ ref }) => regionOf(ref));
    this.putBack(earlier);
    steps.push({ before, editor: this, position, onUndo });
  }

  /** Returns the position of the step that was taken back, if it is in this view. */
  undo(): number | undefined {
    const step = steps.at(-1);
    if (step?.editor.within.volumeId !== this.within.volumeId)
      return void notify("There is nothing to undo");
    this.putBack(step.before);
    steps.pop();
    step.onUndo?.();
    if (step.editor === this) return step.position;
    notify(`Took back ${counted(step.before.length, "verdict")} from an earlier view`);
  }

  private putBack(regions: Region[]): void {
    const verdicts = regions.flatMap((region) => [
      verdictOn(region, { decision: "clear" }),
      ...(region.own ? [{ ...verdictOn(region, region.own), ...earlierOverrule(region) }] : []),
    ]);
    this.apply(verdicts, regions);
  }

  /** Stored first: what could not be stored must not look answered. */
  private apply(verdicts: Verdict[], regions: Region[]): void {
    const batch = { job_id: this.within.job?.id, verdicts };
    const regionKeys = regions.flatMap(({ added_by_key }) => added_by_key ?? []);
    if (verdicts.length) postVerdicts({ batch, regionKeys });
    edit(regions);
  }
}

export function useEditor(): Editor {
  const within = useWorkspace();
  // Keeps at hand what `withinLimit` and `knownTree` read.
  useTree();
  useTree(useLimit());
  return useState(() => new Editor(within))[0];
}
