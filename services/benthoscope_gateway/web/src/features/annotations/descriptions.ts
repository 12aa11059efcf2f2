/** Sets tags and notes, through the outbox. They change nobody's verdict. */

import { api, body, type Schemas } from "../../lib/api/client";
import { recountSoon } from "../../lib/api/queries";
import { defineWrite, outbox } from "../../lib/outbox";
import { counted } from "../../lib/ui/format";
import { defineUndo, sayOvertaken } from "../../lib/undo";
import { knownTree } from "../labels/queries";
import { type Editor, mayAnswer } from "./editor";
import {
  edit,
  idOf,
  isKnown,
  type Ref,
  type Region,
  refOf,
  regionOf,
  remember,
  type Target,
  targetOf,
} from "./regions";
import { stillCurrent, withoutTargetsOf } from "./targetWrites";
import { imageOf } from "./wording";

export const MAX_NOTE = 2000;

type TagChange = { tagId: number; isGiven: boolean };
/** An undo has the note that her step `left`, and gives way if it is another by now. */
type NoteChange = { note: string; left?: string };
type DescriptionWrite = { targets: Target[] } & (TagChange | NoteChange);

const subjectOf = (write: DescriptionWrite) => ("tagId" in write ? write.tagId : "note");

async function changeOf(write: DescriptionWrite, target: Target) {
  const region_id = await idOf(target);
  if ("tagId" in write) {
    return { region_id, [write.isGiven ? "add_tag_ids" : "remove_tag_ids"]: [write.tagId] };
  }
  return { region_id, note: write.note, expected_note: write.left };
}

const DESCRIPTIONS = defineWrite<DescriptionWrite, Schemas["ChangedRegions"]>({
  name: "descriptions",
  noun: "tag or note change",
  count: ({ targets }) => targets.length,
  async send(write, signal) {
    const changes = await Promise.all(write.targets.map((target) => changeOf(write, target)));
    return body(api.POST("/api/v1/descriptions", { body: { changes }, signal }));
  },
  remainder(refused, newer) {
    if (subjectOf(refused) !== subjectOf(newer)) return refused;
    return withoutTargetsOf(refused, newer);
  },
  onStored(_, { items, overtaken_ids }) {
    if (overtaken_ids.length) sayOvertaken("the note");
    const current = stillCurrent(items, outbox().waiting(DESCRIPTIONS));
    remember(
      current.map((item) => ({ ...regionOf(refOf(item)), tag_ids: item.tag_ids, note: item.note })),
    );
    recountSoon();
  },
});

function described(region: Region, write: DescriptionWrite): Region {
  if (!("tagId" in write)) return { ...region, note: write.note || null };
  const others = (region.tag_ids ?? []).filter((id) => id !== write.tagId);
  return { ...region, tag_ids: write.isGiven ? [...others, write.tagId] : others };
}

function post(write: DescriptionWrite): void {
  outbox().post(DESCRIPTIONS, write);
  const shown = write.targets.filter(({ ref }) => isKnown(ref));
  edit(shown.map(({ ref }) => described(regionOf(ref), write)));
}

const DESCRIPTION_STEPS = defineUndo<DescriptionWrite>({ name: "descriptions", revert: post });

/** Gives a tag to regions, or takes it from them, as one step. */
export function setTag(editor: Editor, refs: Ref[], tagId: number, isGiven: boolean, position = 0) {
  const regions = refs
    .map(regionOf)
    .filter(({ tag_ids = [] }) => tag_ids.includes(tagId) !== isGiven);
  if (!regions.length || !mayAnswer()) return;
  const write = { targets: regions.map(targetOf), tagId, isGiven };
  post(write);
  const [tag, subject] = [
    `the tag “${knownTree().name(tagId)}”`,
    counted(regions.length, "annotation"),
  ];
  const what = isGiven ? `${tag} of ${subject}` : `your removal of ${tag} from ${subject}`;
  const description = { what, image: imageOf(regions), position };
  editor.record(DESCRIPTION_STEPS, { ...write, isGiven: !isGiven }, description, regions);
}

/** Sets a region's note. Empty text removes it. */
export function setNote(editor: Editor, ref: Ref, text: string, position = 0): void {
  const region = regionOf(ref);
  // The server refuses control characters, which come along when text is pasted.
  const [before, note] = [region.note ?? "", text.replace(/[^\P{Cc}\n\t]/gu, " ").trim()];
  if (note === before || !mayAnswer()) return;
  const targets = [targetOf(region)];
  post({ targets, note });
  const what = !before ? "the new note" : note ? "your change to a note" : "your removal of a note";
  const description = { what, image: imageOf([region]), position };
  editor.record(DESCRIPTION_STEPS, { targets, note: before, left: note }, description, [region]);
}
