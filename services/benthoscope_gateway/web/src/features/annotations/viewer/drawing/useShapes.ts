/** Selecting, adding and changing the shapes of one image. */

import { useEffect, useEffectEvent, useRef, useState } from "react";
import { editsAll, type Shortcut } from "../../../../lib/ui/keys";
import { notify } from "../../../../lib/ui/notices";
import { useCurrentLabel } from "../../../labels/labels";
import { useReviewTree } from "../../../labels/levels";
import { type Answer, accept, type Drawn, type Editor, type Frame, mayAnswer } from "../../editor";
import {
  circleOf,
  distance,
  type Geometry,
  isSameShape,
  ofCircle,
  type Point,
  withCircle,
  withGeometry,
} from "../../geometry";
import { keeping, labelling } from "../../labelling";
import { firmOpinionsOn } from "../../opinions";
import { decideOutlines } from "../../outlines";
import { exists, type Ref, type Region, regionOf, useRegions } from "../../regions";
import { useImageRegions } from "../regions/useImageRegions";
import { isSound, moved, onImage, resized, rounded } from "./reshaping";
import { NEW_RADIUS, onSameAnimal, usualRadius } from "./sizes";

// A turn of the wheel or a held key is one verdict and one undo, not dozens.
const SETTLE_MS = 400;
const GROWTH = 1.08;

export type Shapes = ReturnType<typeof useShapes>;

/** An outline stays the segmenter's work when she moves it or corrects a corner. */
const isTraced = ({ outline_source }: Region) =>
  outline_source === "automatic" || outline_source === "confirmed";

/**
 * `position` is where an undo leads back to. A new `position` selects `initial` again. If that is a
 * circle, it is shown at `suggestedRadius` until she has fitted it.
 */
export function useShapes(
  editor: Editor,
  frame: Frame,
  position: number,
  initial?: Ref,
  suggestedRadius?: number,
) {
  const { regions, loaded } = useImageRegions(frame.image_id);
  const annotations = regions.filter(({ status }) => status === "accepted");
  const unaccepted = regions.filter(({ status }) => status !== "accepted" && status !== "merged");
  const tree = useReviewTree();
  const [choice, setChoice] = useState<{ ref?: Ref; position: number }>();
  const selectedRef = choice?.position === position ? choice.ref : initial;
  const [selected] = useRegions(selectedRef ? [selectedRef] : []).filter(exists);
  const [draft, setDraft] = useState<{ ref: Ref; geometry: Geometry; position: number }>();
  const unsettled = useRef(draft);
  const timer = useRef<number>(undefined);
  const currentLabel = () => useCurrentLabel.getState().id;

  function asSuggested(region: Region): Region {
    const isUnfitted = region.geometry.shape === "circle" && !region.own?.circle;
    return suggestedRadius && region.ref === initial && isUnfitted
      ? withCircle(region, { ...region, r: suggestedRadius })
      : region;
  }

  /** Changing a shape says that it is an animal. It keeps the labels that it has. */
  function accepted(region: Region): Answer {
    const isHersInDispute = region.status === "disputed" && region.own?.decision === "accept";
    if (region.status === "accepted" || isHersInDispute) return keeping(region, tree);
    return accept(currentLabel() ?? tree.atLevel(region.predicted_label_id));
  }
  /** Shows the selected region with another shape, or as it is. Nothing is stored yet. */
  function preview(geometry?: Geometry) {
    clearTimeout(timer.current);
    unsettled.current = geometry && selected && { ref: selected.ref, geometry, position };
    setDraft(unsettled.current);
  }
  function commit() {
    const change = unsettled.current;
    if (!change) return;
    preview(undefined);
    const { ref, geometry } = change;
    const answerFor = (region: Region) => ({
      ...accepted(region),
      geometry,
      traced: isTraced(region),
    });
    editor.answer([ref], answerFor, change.position);
  }
  const commitOnLeaving = useEffectEvent(commit);
  useEffect(() => {
    addEventListener("pagehide", commitOnLeaving);
    return () => {
      removeEventListener("pagehide", commitOnLeaving);
      commitOnLeaving();
    };
  }, []);

  function nudge(change: (geometry: Geometry) => Geometry) {
    if (!selected || !mayAnswer()) return;
    const before = unsettled.current?.geometry ?? asSuggested(regionOf(selected.ref)).geometry;
    const after = rounded(change(before));
    if (!isSound(frame, after)) return;
    preview(after);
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
  function resize(factor: number) {
    if (selected?.geometry.shape !== "point") nudge((geometry) => resized(geometry, factor));
    else notify("A point has no size. Redraw it as a circle, or outline it.");
  }

  /** Stores a shape that she has drawn, as a new annotation or in place of the shape of `replaced`. */
  function draw({ geometry: exact, traced }: Drawn, replaced?: Region) {
    if (!mayAnswer()) return;
    const geometry = rounded(exact);
    const circle = circleOf(geometry);
    if (distance(circle, onImage(frame, circle))) return notify("That is outside the image.");
    if (!isSound(frame, geometry)) return notify("That shape is too small or too large to keep.");
    if (!loaded) return notify("This image’s regions are still being loaded.");
    commit();
    // A region that is there already is taken over, or the animal would be offered again.
    const target = replaced ?? onSameAnimal(unaccepted, circle);
    if (!target) return select(editor.add(frame, { geometry, traced }, currentLabel(), position));
    editor.answer([target.ref], (region) => ({ ...accepted(region), geometry, traced }), position);
    select(target.ref);
  }
  const usualCircle = (centre: Point) => ({ ...centre, r: usualRadius(annotations) ?? NEW_RADIUS });
  /** Adds a circle of the usual size. On an annotated animal it selects that instead. */
  function addCircle(centre: Point) {
    const circle = usualCircle(centre);
    // Its size is only a guess, so a region of any size there is the same animal.
    const isThere = (each: Region) => distance(each, centre) < Math.min(each.r, circle.r) / 2;
    const annotated = annotations.find(isThere);
    if (annotated) select(annotated.ref);
    else draw({ geometry: ofCircle(circle) }, unaccepted.find(isThere));
  }
  /** Taking her shape back deletes it only if nothing else would keep the annotation. */
  function remove() {
    answer((region) => {
      const isHersAlone = region.added_by_key && region.own && !firmOpinionsOn(region).length;
      return { decision: isHersAlone && !region.merged_count ? "clear" : "reject" };
    });
  }
  /** Accepts the selected shape as it stands. */
  function confirm() {
    if (unsettled.current || !selected) return commit();
    const { geometry } = asSuggested(selected);
    const isHers = !!selected.own?.geometry && isSameShape(selected.own.geometry, geometry);
    if (selected.status === "accepted") {
      if (selected.outline_source === "automatic")
        return decideOutlines(editor, [selected.ref], "confirmed", position);
      // It is confirmed already, or it is a point, which has no size to confirm.
      if (isHers || geometry.shape === "point" || selected.outline_source === "confirmed") return;
    }
    answer((region) => ({ ...accepted(region), geometry, traced: isTraced(region) }));
  }

  function refuseOutline() {
    commit();
    if (selected) decideOutlines(editor, [selected.ref], "refused", position);
  }

  const resizing: Shortcut[] = [
    { keys: ["w"], shown: "W", label: "Wider", repeats: true, run: () => resize(GROWTH) },
    { keys: ["s"], shown: "S", label: "Smaller", repeats: true, run: () => resize(1 / GROWTH) },
  ];
  return {
    regions,
    annotations,
    loaded,
    selected,
    select,
    preview,
    commit,
    resize,
    resizing,
    draw,
    usualCircle,
    addCircle,
    remove,
    confirm,
    /** For an automatic outline. The shape from which it was made comes back. */
    refusing: editsAll(
      selected?.earlier_geometry
        ? [{ keys: ["Shift+X"], shown: "⇧X", label: "Refuse the outline", run: refuseOutline }]
        : [],
    ),
    /** Steps are a share of the radius, so that they feel alike on any animal. */
    move: (dx: number, dy: number, far = false) =>
      nudge((geometry) => {
        const step = Math.max(0.5, circleOf(geometry).r * (far ? 0.4 : 0.08));
        return moved(frame, geometry, dx * step, dy * step);
      }),
    relabel: (labelId: number | null) => answer((region) => labelling(region, labelId, tree)),
    withDraft: (region: Region): Region =>
      region.ref === draft?.ref ? withGeometry(region, draft.geometry) : asSuggested(region),
  };
}
