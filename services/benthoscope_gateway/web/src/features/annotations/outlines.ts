/** Confirms and refuses automatic outlines, through the outbox. */

import { api, body, type Schemas } from "../../lib/api/client";
import { recountSoon } from "../../lib/api/queries";
import { defineWrite, outbox } from "../../lib/outbox";
import { counted, figure } from "../../lib/ui/format";
import { defineUndo, sayOvertaken } from "../../lib/undo";
import { type Editor, mayAnswer } from "./editor";
import { withGeometry } from "./geometry";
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
import { describeChanges, imageOf } from "./wording";

export type OutlineState = Schemas["OutlineState"];
type Stored = Schemas["Region"];

/** An undo has the state that her step `left`, and passes over what is in another by now. */
type OutlineWrite = { targets: Target[]; state: OutlineState; left?: OutlineState };

/** A region that never had an automatic outline is like one whose outline was refused. */
export function outlineStateOf({ outline_source, earlier_geometry }: Stored): OutlineState {
  if (outline_source === "automatic") return "automatic";
  return outline_source === "confirmed" && earlier_geometry ? "confirmed" : "refused";
}

/** Returns a text such as "4.1 × 2.9 cm, 9.3 cm²", which is empty without an outline or a scale. */
export function sizeText({ size }: Stored): string {
  if (!size) return "";
  return `${figure(size.length_cm)} × ${figure(size.width_cm)} cm, ${figure(size.area_cm2)} cm²`;
}

function shapeOf(region: Stored) {
  const { x, y, r, geometry, outline, outline_source, outline_doubt, earlier_geometry, size } =
    region;
  return { x, y, r, geometry, outline, outline_source, outline_doubt, earlier_geometry, size };
}

const OUTLINES = defineWrite<OutlineWrite, Schemas["ChangedRegions"]>({
  name: "outline decisions",
  noun: "outline decision",
  count: ({ targets }) => targets.length,
  async send({ targets, state, left }, signal) {
    const region_ids = await Promise.all(targets.map(idOf));
    const decision = { region_ids, state, expected_state: left };
    return body(api.POST("/api/v1/outline-decisions", { body: decision, signal }));
  },
  remainder: withoutTargetsOf,
  onStored(_, { items, overtaken_ids }) {
    if (overtaken_ids.length) sayOvertaken(counted(overtaken_ids.length, "outline"));
    const current = stillCurrent(items, outbox().waiting(OUTLINES));
    remember(
      current.map((item) => ({ ...regionOf(refOf(item)), ...shapeOf(item), patch: item.patch })),
    );
    recountSoon();
  },
});

/** The outlines that were refused on this page, so that an undo shows them again at once. */
const refusedShapes = new Map<Ref, ReturnType<typeof shapeOf>>();

function decided(region: Region, state: OutlineState): Region {
  const { ref, earlier_geometry } = region;
  if (state !== "refused") {
    const outlined = earlier_geometry ? shapeOf(region) : refusedShapes.get(ref);
    return outlined ? { ...region, ...outlined, outline_source: state } : region;
  }
  if (!earlier_geometry) return region;
  refusedShapes.set(ref, shapeOf(region));
  const none = { outline_source: null, outline_doubt: null, earlier_geometry: null, size: null };
  return { ...withGeometry(region, earlier_geometry), ...none };
}

function post(write: OutlineWrite): void {
  if (!write.targets.length) return;
  outbox().post(OUTLINES, write);
  const shown = write.targets.filter(({ ref }) => isKnown(ref));
  edit(shown.map(({ ref }) => decided(regionOf(ref), write.state)));
}

const OUTLINE_STEPS = defineUndo<OutlineWrite[]>({
  name: "outline decisions",
  revert: (writes) => writes.forEach(post),
});

const NOUNS = { confirmed: "confirmation of", refused: "refusal of", automatic: "change to" };

/** One step, even if it decides nothing. The state "automatic" withdraws an earlier decision. */
export function decideOutlines(editor: Editor, refs: Ref[], state: OutlineState, position = 0) {
  if (!mayAnswer()) return;
  const regions = refs.map(regionOf).filter((region) => outlineStateOf(region) !== state);
  const undoing = [...new Set(regions.map(outlineStateOf))].map((before) => ({
    targets: regions.filter((region) => outlineStateOf(region) === before).map(targetOf),
    state: before,
    left: state,
  }));
  post({ targets: regions.map(targetOf), state });
  const what = regions.length
    ? `your ${NOUNS[state]} ${counted(regions.length, "outline")}`
    : describeChanges([]);
  editor.record(OUTLINE_STEPS, undoing, { what, image: imageOf(regions), position });
}
