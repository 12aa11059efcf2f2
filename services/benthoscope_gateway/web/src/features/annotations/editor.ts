/** Gives verdicts, shows them at once, and notes them in the undo history. */

import { nanoid } from "nanoid";
import { useState } from "react";
import { can } from "../../lib/api/session";
import { useWorkspaceIfAny, type Workspace } from "../../lib/api/workspace";
import { ask } from "../../lib/ui/dialogs/confirming";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { type Description, record, type UndoKind, undoLast } from "../../lib/undo";
import { useLimit } from "../labels/levels";
import { knownTree, useTree } from "../labels/queries";
import {
  type Answer,
  allowed,
  answered,
  type Change,
  opponentsOf,
  sourceOf,
  verdictOn,
} from "./answers";
import { circleOf, type Geometry, isSameShape, SHAPE_NAMES } from "./geometry";
import { listOpinions } from "./opinions";
import { type Ref, type Region, refOf, regionOf, volumesOf } from "./regions";
import { apply, asEarlier, VERDICT_STEPS, verdictsRestoring } from "./restoring";
import { describeChanges, imageOf } from "./wording";

export type { Answer };
export type Frame = Pick<Region, "image_id" | "filename" | "image_width" | "image_height">;
/** A shape, and whether it came from the segmenter. */
export type Drawn = { geometry: Geometry; traced?: boolean };

export const accept = (labelId: number | null): Answer => ({
  decision: "accept",
  label_ids: labelId === null ? [] : [labelId],
});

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
  if (!can("annotator")) notify("A viewer cannot answer. An admin can make you an annotator.");
  return can("annotator");
}

function blankRegion(
  volume_id: number,
  frame: Frame,
  { geometry, traced }: Drawn,
  key: string,
): Region {
  const { image_id, filename, image_width, image_height } = frame;
  const circle = circleOf(geometry);
  const identity = { id: 0, added_by_key: key };
  return {
    ...{ volume_id, image_id, filename, image_width, image_height },
    ...circle,
    ...identity,
    ref: refOf(identity),
    patch: { x: circle.x, y: circle.y, side: 3 * circle.r },
    geometry,
    outline: null,
    outline_source: sourceOf({ geometry, traced }),
    outline_doubt: null,
    earlier_geometry: null,
    size: null,
    tag_ids: [],
    note: null,
    status: "unreviewed",
    label_ids: [],
    own: null,
    score: null,
    predicted_label_id: null,
    track: null,
    track_length: 1,
    via_track: false,
    opinions: [],
    annotations: [],
    on_annotation: false,
    merged_count: 0,
    in_bulk: false,
  };
}

const reshapes = ({ region, answer }: Change) =>
  !!answer.geometry || (answer.decision === "clear" && !!region.own?.circle);

/** Makes one view's changes. Each step records a `position`, such as a page, for its undo. */
export class Editor {
  private readonly view = nanoid(8);

  /** Without a workspace, it changes regions of any of the project's volumes, and adds none. */
  constructor(private readonly within?: Workspace) {}

  /** One step, even if it answers nothing. What would dispute an annotation is asked about first. */
  answer(refs: Ref[], answerFor: Answer | ((region: Region) => Answer), position = 0): void {
    if (!mayAnswer()) return;
    const changes = refs.map(regionOf).map((region) => ({
      region,
      answer: typeof answerFor === "function" ? answerFor(region) : answerFor,
    }));
    const held = changes.filter(
      (change) => change.region.status === "accepted" && opponentsOf(change).length > 0,
    );
    const harmless = changes.filter((change) => !held.includes(change));
    if (harmless.length || !held.length) this.give(harmless, position);
    if (held.length) void mayDispute(held).then((agrees) => agrees && this.give(held, position));
  }

  add(frame: Frame, drawn: Drawn, labelId: number | null, position = 0): Ref {
    if (!this.within) throw new Error("A region is added within its volume");
    const key = nanoid();
    const region = blankRegion(this.within.volumeId, frame, drawn, key);
    const answer = allowed({ ...accept(labelId), ...drawn });
    const verdicts = [{ key, image_id: frame.image_id, ...answer }];
    const jobId = this.within.job?.id;
    apply({ batch: { job_id: jobId, verdicts }, reshapes: true }, [answered({ region, answer })]);
    const what = `the new ${drawn.traced ? "outline" : SHAPE_NAMES[drawn.geometry.shape]}`;
    const step = { jobId, reshapes: false, changes: [{ before: region, key }] };
    this.record(VERDICT_STEPS, step, { what, image: imageOf([region]), position });
    return region.ref;
  }

  /** One step that puts regions back as they were `earlier`. */
  restore(earlier: Region[], position = 0, onUndo?: () => void): void {
    if (!mayAnswer()) return;
    const changes = earlier.map(asEarlier).map((region) => ({
      region,
      before: regionOf(region.ref),
      verdicts: verdictsRestoring(region),
    }));
    const step = {
      jobId: this.within?.job?.id,
      reshapes: changes.some(
        ({ region, before }) => !isSameShape(region.geometry, before.geometry),
      ),
      changes: changes.map(({ before, verdicts }) => ({ before, key: verdicts[0]?.key ?? "" })),
    };
    const batch = { job_id: step.jobId, verdicts: changes.flatMap(({ verdicts }) => verdicts) };
    const regions = changes.map(({ region }) => region);
    apply({ batch, reshapes: step.reshapes }, regions);
    const what = regions.length
      ? `your change to ${counted(regions.length, "region")}`
      : describeChanges([]);
    this.record(VERDICT_STEPS, step, { what, image: imageOf(regions), position, onUndo }, regions);
  }

  /** Notes a step of any kind as one of this view. Across volumes, `changed` says which it is in. */
  record<Data>(kind: UndoKind<Data>, data: Data, description: Description, changed: Region[] = []) {
    const volumes = this.within?.volumeId ?? volumesOf(changed);
    record(volumes, kind, data, { ...description, view: this.view });
  }

  /** Takes back her last step of any kind. Returns its position, if it was made in this view. */
  undo(shownImageId?: number): number | undefined {
    const step = undoLast(this.within?.volumeId, shownImageId);
    return step?.view === this.view ? step.position : undefined;
  }

  private give(changes: Change[], position: number): void {
    const given = changes.map(({ region, answer }) => ({
      before: region,
      verdict: verdictOn(region, answer),
    }));
    const step = {
      jobId: this.within?.job?.id,
      reshapes: changes.some(reshapes),
      changes: given.map(({ before, verdict }) => ({ before, key: verdict.key })),
    };
    const batch = { job_id: step.jobId, verdicts: given.map(({ verdict }) => verdict) };
    apply({ batch, reshapes: step.reshapes }, changes.map(answered));
    const regions = changes.map(({ region }) => region);
    const description = { what: describeChanges(changes), image: imageOf(regions), position };
    this.record(VERDICT_STEPS, step, description, regions);
  }
}

export function useEditor(): Editor {
  const within = useWorkspaceIfAny();
  // Keeps at hand what `withinLimit` and `knownTree` read.
  useTree();
  useTree(useLimit());
  return useState(() => new Editor(within))[0];
}
