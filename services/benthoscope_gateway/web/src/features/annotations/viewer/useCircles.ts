/** Selecting, adding and changing the circles of one image. */

import { useEffect, useEffectEvent, useRef, useState } from "react";
import type { Circle } from "../../../lib/api/client";
import type { Shortcut } from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { clamp, tenths } from "../../../lib/ui/numbers";
import { useCurrentLabel } from "../../labels/labels";
import { useReviewTree } from "../../labels/levels";
import { type Answer, accept, type Editor, type Frame, mayAnswer } from "../editor";
import { withCircle } from "../geometry";
import { keeping, labelling } from "../labelling";
import { firmOpinionsOn } from "../opinions";
import { exists, type Ref, type Region, regionOf, useRegions } from "../regions";
import { useImageRegions } from "./useImageRegions";
import type { Point } from "./Viewport";

// A turn of the wheel or a held key is one verdict and one undo, not dozens.
const SETTLE_MS = 400;
export const MIN_RADIUS = 2;
export const NEW_RADIUS = 20;
const GROWTH = 1.08;

function inside({ image_width, image_height }: Frame, { x, y, r }: Circle): Circle {
  return {
    x: tenths(clamp(x, 0, image_width)),
    y: tenths(clamp(y, 0, image_height)),
    r: tenths(clamp(r, MIN_RADIUS, Math.max(image_width, image_height))),
  };
}

export type Circles = ReturnType<typeof useCircles>;

/**
 * `position` is where an undo leads back to. A new `position` selects `initial` again, which is shown at
 * `suggestedRadius` until she has fitted it.
 */
export function useCircles(
  editor: Editor,
  frame: Frame,
  position: number,
  initial?: Ref,
  suggestedRadius?: number,
) {
  const { regions, loaded, include } = useImageRegions(frame.image_id);
  const tree = useReviewTree();
  const [choice, setChoice] = useState<{ ref?: Ref; position: number }>();
  const selectedRef = choice?.position === position ? choice.ref : initial;
  const [selected] = useRegions(selectedRef ? [selectedRef] : []).filter(exists);
  const [draft, setDraft] = useState<{ ref: Ref; circle: Circle; position: number }>();
  const unsettled = useRef(draft);
  const timer = useRef<number>(undefined);

  const asSuggested = (region: Region): Region =>
    suggestedRadius && region.ref === initial && !region.own?.circle
      ? withCircle(region, { ...region, r: suggestedRadius })
      : region;

  /** Changing a circle says that it is an animal. It keeps the labels that it has. */
  function accepted(region: Region): Answer {
    const isHersInDispute = region.status === "disputed" && region.own?.decision === "accept";
    if (region.status === "accepted" || isHersInDispute) return keeping(region, tree);
    return accept(useCurrentLabel.getState().id ?? tree.atLevel(region.predicted_label_id));
  }
  function commit() {
    clearTimeout(timer.current);
    const change = unsettled.current;
    if (!change) return;
    unsettled.current = undefined;
    const { ref, circle } = change;
    editor.answer([ref], (region) => ({ ...accepted(region), circle }), change.position);
    setDraft(undefined);
  }
  const commitOnLeaving = useEffectEvent(commit);
  useEffect(() => {
    addEventListener("pagehide", commitOnLeaving);
    return () => {
      removeEventListener("pagehide", commitOnLeaving);
      commitOnLeaving();
    };
  }, []);

  function drag(ref: Ref, circle: Circle) {
    if (!mayAnswer()) return;
    unsettled.current = { ref, circle: inside(frame, circle), position };
    setDraft(unsettled.current);
  }
  function nudge(change: (circle: Circle) => Partial<Circle>) {
    if (!selected) return;
    const { x, y, r } = unsettled.current?.circle ?? asSuggested(regionOf(selected.ref));
    drag(selected.ref, { x, y, r, ...change({ x, y, r }) });
    clearTimeout(timer.current);
    timer.current = setTimeout(commit, SETTLE_MS);
  }
  function select(ref: Ref | undefined) {
    commit();
    setChoice({ ref, position });
  }
  function answer(answerFor: (region: Region) => Answer) {
    commit();
    if (selected) editor.answer([selected.ref], answerFor, position);
  }
  const resize = (factor: number) => nudge(({ r }) => ({ r: r * factor }));

  function add({ x, y }: Point) {
    if (!mayAnswer()) return;
    if (x < 0 || y < 0 || x > frame.image_width || y > frame.image_height) {
      return notify("That is outside the image");
    }
    if (!loaded) return notify("This image’s regions are still being loaded");
    commit();
    const radii = regions.filter(({ status }) => status === "accepted").map(({ r }) => r);
    const r = radii.sort((a, b) => a - b)[radii.length >> 1] ?? NEW_RADIUS;
    const circle = inside(frame, { x, y, r });
    // A region that is there already is taken over, or the animal would be counted twice.
    const there = regions.find(
      (other) => Math.hypot(other.x - x, other.y - y) < Math.min(other.r, r) / 2,
    );
    if (there) {
      if (there.status !== "accepted")
        editor.answer([there.ref], { ...accepted(there), circle }, position);
      return select(there.ref);
    }
    const ref = editor.add(frame, circle, useCurrentLabel.getState().id, position);
    include(ref);
    select(ref);
  }
  /** Taking her circle back deletes it only if nothing else would keep the annotation. */
  function remove() {
    answer((region) => {
      const isHersAlone = region.added_by_key && region.own && !firmOpinionsOn(region).length;
      return { decision: isHersAlone && !region.merged_count ? "clear" : "reject" };
    });
  }

  const resizing: Shortcut[] = [
    { keys: ["w"], shown: "W", label: "Wider", repeats: true, run: () => resize(GROWTH) },
    { keys: ["s"], shown: "S", label: "Smaller", repeats: true, run: () => resize(1 / GROWTH) },
  ];
  return {
    regions,
    loaded,
    selected,
    select,
    drag,
    commit,
    resize,
    resizing,
    add,
    remove,
    /** Steps are a share of the radius, so that they feel alike on any animal. */
    move: (dx: number, dy: number, far: boolean) =>
      nudge(({ x, y, r }) => {
        const step = Math.max(0.5, r * (far ? 0.4 : 0.08));
        return { x: x + dx * step, y: y + dy * step };
      }),
    /** Accepts the selected circle as it stands. */
    confirm() {
      if (unsettled.current) return commit();
      answer((region) => ({
        ...accepted(region),
        circle: { x: region.x, y: region.y, r: asSuggested(region).r },
      }));
    },
    label: (labelId: number | null) => answer((region) => labelling(region, labelId, tree)),
    withDraft: (region: Region): Region =>
      region.ref === draft?.ref ? withCircle(region, draft.circle) : asSuggested(region),
  };
}
