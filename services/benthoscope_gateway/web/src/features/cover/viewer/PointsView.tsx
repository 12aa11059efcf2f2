import { useQuery } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { Link, useNavigate, useSearchParams } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { number } from "../../../lib/ui/format";
import {
  arrows,
  editsAll,
  type Shortcut,
  ShortcutList,
  stepShortcuts,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { useBoost } from "../../../lib/ui/preferences";
import { cx, ui } from "../../../lib/ui/styles";
import type { Point } from "../../annotations/geometry";
import { useLook } from "../../annotations/viewer/LookControl";
import { ViewerFooter } from "../../annotations/viewer/ViewerFooter";
import { type ViewControl, Viewport, zoomShortcuts } from "../../annotations/viewer/Viewport";
import { useFreshStart } from "../../labels/labels";
import type { Tree } from "../../labels/tree";
import { ImageFinder } from "../../volumes/images/ImageFinder";
import type { SamplePoint } from "../answerWrites";
import { isOpen, suggestedLabel, undoLastStep, useLabelling } from "../labelling";
import { useSubstrateMap } from "../map/useSubstrateMap";
import { PointLabels } from "../PointLabels";
import { unsentPoint, useImagePoints } from "../points";
import { coverPath, type Fetched, progressQuery } from "../queries";
import { useSurvey } from "../SurveyFrame";
import { PointInHand } from "./PointInHand";
import { PointMarks } from "./PointMarks";
import { useStepping } from "./useStepping";

// Of the image's shorter side.
const CLOSE_SHARE = 0.3;

type Props = {
  image: Schemas["Image"] & Schemas["Neighbours"];
  fetched: Fetched & Schemas["ImagePoints"];
  tree: Tree;
  /** Whether she has chosen the whole image, or the close view of each point. */
  isWhole?: boolean;
  setWhole: (isWhole: boolean) => void;
};

export function PointsView({ image, fetched, tree, ...props }: Props) {
  const survey = useSurvey();
  const navigate = useNavigate();
  const [params] = useSearchParams();
  const { id: image_id, filename, width, height } = image;
  const frame = { image_id, filename, image_width: width, image_height: height };
  const points = useImagePoints(survey.id, frame, fetched);
  const { data: progress } = useQuery(progressQuery(survey));
  const labelling = useLabelling(survey.id, tree);
  const map = useSubstrateMap(survey, frame, tree.level);
  const view = useRef<ViewControl>(null);
  useFreshStart();

  const awaitsLabel = (point: SamplePoint) => isOpen(point) && !point.is_set_aside;
  const [first] = useState(() => {
    const linked = points.find(({ id }) => `${id}` === params.get("point"));
    return (
      linked ?? (can("annotator") && !params.has("map") ? points.find(awaitsLabel) : undefined)
    );
  });
  const isWhole = props.isWhole ?? !first;
  const stepping = useStepping(points, first, view, isWhole);
  // Where she has double-clicked. It becomes an extra point only with its label.
  const [draft, setDraft] = useState<SamplePoint>();
  const inHand = stepping.selected ?? draft;
  const closeOn = ({ x, y }: Point) => ({
    ...{ x, y, key: "close" },
    side: CLOSE_SHARE * Math.min(width, height),
  });

  function label(labelId: number | null) {
    if (!inHand) return notify("Click a point first, or go to one with J.");
    const meant = labelId ?? suggestedLabel(inHand, tree);
    if (meant === null) return notify("This point has no suggestion. Pick a label for it.");
    if (!stepping.isSeen(inHand)) return;
    if (inHand === draft) {
      labelling.place(frame, draft, meant);
      return setDraft(undefined);
    }
    labelling.give([inHand], () => meant);
    // After a correction she stays, to see it.
    if (!isOpen(inHand)) return;
    const next = stepping.following.find(awaitsLabel);
    next ? stepping.goTo(next) : notify("All points of this image have a label. N opens the next.");
  }
  function confirm() {
    // Enter never replaces a person's label by a suggestion.
    inHand && !isOpen(inHand) ? step(1) : label(null);
  }
  function withdraw() {
    if (inHand?.own) labelling.give([inHand], () => null);
    else if (inHand === draft) setDraft(undefined);
    else notify("You have given this point no label.");
  }
  function place({ x, y }: Point) {
    if (x < 0 || y < 0 || x >= width || y >= height) return notify("That is outside the image.");
    stepping.select(undefined);
    setDraft(unsentPoint(survey.id, frame, "draft", x, y));
  }
  function step(by: number) {
    setDraft(undefined);
    stepping.step(by);
  }
  function select(point?: SamplePoint) {
    setDraft(undefined);
    stepping.select(point);
  }
  function open(imageId?: number | null, pointId?: number | null) {
    if (!imageId) return notify("There is no further image.");
    const query = new URLSearchParams(params);
    pointId ? query.set("point", `${pointId}`) : query.delete("point");
    navigate(`${coverPath(survey)}/images/${imageId}?${query}`);
  }
  /** She is led to the point that the undo has changed, so that she sees the result. */
  function undo() {
    const { imageId, pointId } = undoLastStep(survey, image_id) ?? {};
    const point = points.find(({ id }) => id === pointId);
    setDraft(undefined);
    if (point) stepping.goTo(point);
    else if (imageId && imageId !== image_id) open(imageId, pointId);
  }
  function toggleWhole() {
    props.setWhole(!isWhole);
    view.current?.fit(isWhole ? closeOn(inHand ?? view.current.centre()) : undefined);
  }

  // Any image can be mapped, also one that has no points.
  const [previousId, nextId] = map.shortcut.on
    ? [image.previous_id, image.next_id]
    : [fetched.previous_image_id, fetched.next_image_id];
  const moving: Shortcut[] = [
    undoShortcut(undo),
    ...stepShortcuts("Next image", (by) => open(by > 0 ? nextId : previousId)),
    ...zoomShortcuts(view),
    { keys: ["f"], shown: "F", label: "Whole image", on: isWhole, run: toggleWhole },
    map.shortcut,
  ];
  const unclear = () => labelling.withUnclear(label);
  const onPoint: Shortcut[] = [
    ...editsAll([
      { keys: ["Enter"], shown: "Enter", label: "Confirm, and go on", run: confirm },
      { keys: ["u"], shown: "U", label: "Unclear: leave it out", run: unclear },
      { keys: ["x", "Delete"], shown: "X", label: "Take your label back", run: withdraw },
    ]),
    { keys: ["j"], shown: "J", label: "Next point", repeats: true, run: () => step(1) },
    { keys: ["k"], shown: "K", label: "Previous point", repeats: true, run: () => step(-1) },
    { ...arrows("Step", (dx, dy) => step(dx + dy)), shown: undefined },
    { keys: ["Escape"], run: () => draft && setDraft(undefined) },
  ];
  const layers = [useBoost()];
  useShortcuts([...moving, ...onPoint, ...layers]);

  const counting = points.filter(({ is_extra, is_set_aside }) => !is_extra && !is_set_aside);
  const upcoming = isWhole ? undefined : stepping.following.find(awaitsLabel);
  return (
    <main className={ui.workbench}>
      <header>
        <Link to={coverPath(survey)}>← Cover table</Link>
        <h1 className={ui.clipped} title={filename}>
          {filename}
        </h1>
        <output className={ui.muted}>
          {number(counting.filter((point) => !isOpen(point)).length)} of {number(counting.length)}{" "}
          points labelled
        </output>
        <ImageFinder volumeId={survey.volume_id} open={open} />
      </header>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1}>
        <Viewport
          frame={frame}
          focus={isWhole ? undefined : closeOn(inHand ?? { x: width / 2, y: height / 2 })}
          upcoming={upcoming && [{ frame, focus: closeOn(upcoming) }]}
          look={useLook()}
          control={view}
          onDoubleClick={can("annotator") ? place : undefined}
        >
          {(scale, sees) => (
            <>
              {map.layer}
              <PointMarks {...{ points, inHand, tree, scale, sees }} onClick={select} />
            </>
          )}
        </Viewport>
      </div>
      <ViewerFooter {...{ moving, layers }} />
      <aside>
        <PointInHand point={inHand} tree={tree} onChoose={label} />
        {map.legend}
        <PointLabels {...{ survey, progress }} defaultName="As suggested" onPick={label} />
        <ShortcutList title="On the point" shortcuts={onPoint} />
        {can("annotator") && (
          <p className={ui.muted}>
            Points that you label here teach the classifier. The estimate is corrected by{" "}
            <Link to={`${coverPath(survey)}/label`}>the random sample</Link>.
          </p>
        )}
      </aside>
    </main>
  );
}
