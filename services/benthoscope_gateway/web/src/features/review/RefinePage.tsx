import { useQuery } from "@tanstack/react-query";
import { useEffect, useId, useRef, useState } from "react";
import { Link, useSearchParams } from "react-router";
import type { Job } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useJob } from "../../lib/api/workspace";
import { number } from "../../lib/ui/format";
import {
  arrows,
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
  ShortcutList,
  stepShortcuts,
  undoShortcut,
  useShortcuts,
} from "../../lib/ui/keys";
import { useBoost } from "../../lib/ui/preferences";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { DuplicatesNotice } from "../annotations/duplicates/DuplicatesNotice";
import { type Editor, useEditor } from "../annotations/editor";
import { labelsOf } from "../annotations/labelling";
import { type Region, useRegions } from "../annotations/regions";
import {
  SHAPE_TOOLS,
  type Tool,
  ToolBar,
  ToolHint,
  toolShortcuts,
} from "../annotations/viewer/drawing/tools";
import { useDrawing } from "../annotations/viewer/drawing/useDrawing";
import { useShapes } from "../annotations/viewer/drawing/useShapes";
import { LookControl, useLook } from "../annotations/viewer/LookControl";
import { Rings } from "../annotations/viewer/regions/Rings";
import { SelectedRegion, useRelabelling } from "../annotations/viewer/regions/SelectedRegion";
import { imageRegionsQuery } from "../annotations/viewer/regions/useImageRegions";
import { around, type ViewControl, Viewport, zoomShortcuts } from "../annotations/viewer/Viewport";
import { frameQuery } from "../frames/queries";
import { scaleForBar } from "../frames/scale/perspective";
import { LabelPanel } from "../labels/LabelPanel";
import { TRACK_KEYS, useTrackTools } from "../video/tracks/useTrackTools";
import { FewFitted } from "./continuous/FewFitted";
import { listToFit, listVolume } from "./sources";
import { useSuggestedRadius } from "./useSuggestedRadius";

const BATCH = 1000;
const AHEAD = 2;
const RADII_SHOWN = 9;
const GROWTH_PER_WHEEL_PX = 0.0007;
const OFFERED: Tool[] = ["select", ...SHAPE_TOOLS];

const isPoint = ({ geometry }: Region) => geometry.shape === "point";

/**
 * Steps through the annotations’ shapes, until each has been confirmed or corrected. In a
 * continuous review these are only the few that it asks for, unless she wants them all.
 */
export function RefinePage() {
  const [params] = useSearchParams();
  const isFew = !!useJob().settings.continuous && !params.has("all");
  const [visit, setVisit] = useState(0);
  if (!can("annotator")) {
    return (
      <Placeholder title="A viewer cannot fit shapes">
        <Link to="../annotations">Look at the annotations</Link>
      </Placeholder>
    );
  }
  return <Round key={`${isFew} ${visit}`} isFew={isFew} again={() => setVisit(visit + 1)} />;
}

function Round({ isFew, again }: { isFew: boolean; again: () => void }) {
  const job = useJob();
  const editor = useEditor();
  const [index, setIndex] = useState(0);
  const query = useQuery({
    queryKey: ["unrefined", useId()],
    queryFn: () =>
      isFew
        ? listToFit(job)
        : listVolume(job.volume_id, { status: "accepted", refined: false, limit: BATCH }),
    staleTime: "static",
    gcTime: 0,
  });
  const queue = useRegions(query.data?.refs ?? []);
  const region = queue[index];
  const undo = () => setIndex(editor.undo(region?.image_id) ?? index);
  useShortcuts(region ? [] : [undoShortcut(undo)]);

  if (!query.data) return <Pending query={query} what="the shapes" />;
  if (region) return <Step {...{ job, editor, region, queue, index, setIndex, undo }} />;
  if (isFew) return <FewFitted job={job} count={queue.length} />;
  const isLeft = (each: Region) =>
    each.own?.decision === "accept" && !each.own.circle && !each.outline_source && !isPoint(each);
  const more = query.data.next_cursor || queue.some(isLeft);
  return (
    <Placeholder title={more ? "That was the last of this batch" : "No shapes are left to fit"}>
      <p>
        What you accept in a grid comes here, to be fitted to its animal. So do points, for as long
        as they have no size.
      </p>
      <DuplicatesNotice />
      <div className={ui.row}>
        {more && (
          <button type="button" onClick={again}>
            Go on with the rest
          </button>
        )}
        <Link className={cx(ui.button, ui.primary)} to={`/jobs/${job.id}`}>
          {job.settings.continuous ? "Back to the review" : "See what to do next"}
        </Link>
      </div>
    </Placeholder>
  );
}

type StepProps = {
  job: Job;
  editor: Editor;
  region: Region;
  queue: Region[];
  index: number;
  setIndex: (index: number) => void;
  undo: () => void;
};

function Step({ job, editor, region, queue, index, setIndex, undo }: StepProps) {
  const shapes = useShapes(
    editor,
    region,
    index,
    region.ref,
    useSuggestedRadius(job, queue, index),
  );
  const { selected } = shapes;
  const drawing = useDrawing(shapes, region, true);
  const tools = { offered: OFFERED, tool: drawing.tool, choose: drawing.choose };
  const relabelling = useRelabelling(selected && labelsOf(selected), shapes.relabel);
  const look = useLook();
  const { data: sample } = useQuery(frameQuery(region.image_id));
  const view = useRef<ViewControl>(null);
  const upcoming = queue.slice(index + 1, index + 1 + AHEAD);
  const nextImageId = upcoming[0]?.image_id;
  useEffect(focusSurface, []);
  useEffect(() => {
    if (nextImageId) void queryClient.prefetchQuery(imageRegionsQuery(nextImageId));
  }, [nextImageId]);

  /** What was deleted meanwhile, perhaps as a duplicate, is passed over. */
  function step(by: number) {
    shapes.commit();
    const due = ({ status }: Region, at: number) => status === "accepted" && (at - index) * by > 0;
    const next = by > 0 ? queue.findIndex(due) : queue.findLastIndex(due);
    if (next >= 0 || by > 0) setIndex(next < 0 ? queue.length : next);
  }
  /** After a shape nearby, the way leads back to the one that is due. */
  const thenGoOn = (act: () => void) => () => {
    if (!view.current?.isDrawn()) return;
    const isSelected = shapes.selected?.ref === region.ref;
    act();
    isSelected ? step(1) : shapes.select(region.ref);
  };
  const confirm = {
    keys: ["Enter"],
    shown: "Enter",
    label: drawing.isUnderWay
      ? "Keep it"
      : selected && isPoint(selected)
        ? "Keep the point, go on"
        : "It fits, go on",
    run: drawing.isUnderWay ? drawing.finish : thenGoOn(shapes.confirm),
  };
  const moving: Shortcut[] = [
    undoShortcut(() => {
      if (drawing.isUnderWay) return drawing.stepBack();
      shapes.commit();
      undo();
    }),
    ...stepShortcuts("Skip", step),
    useBoost(),
  ];
  function addMissed(byKey?: KeyboardEvent) {
    const side = region.x + 2.5 * region.r < region.image_width ? 1 : -1;
    const beside = { x: region.x + side * 2.5 * region.r, y: region.y };
    shapes.addCircle((byKey && view.current?.pointed()) || beside);
  }
  const editing: Shortcut[] = [
    arrows("Move; Shift for far", shapes.move),
    ...shapes.resizing,
    { keys: ["a"], shown: "A", label: "Add a missed animal", run: addMissed },
    ...zoomShortcuts(view),
  ];
  const track = useTrackTools();
  if (track.isFromVideo(region)) {
    editing.push({ ...TRACK_KEYS.play, run: () => track.play(region, selected) });
  }
  const actions: Shortcut[] = [
    ...shapes.refusing,
    ...relabelling,
    ...drawing.redrawing,
    { keys: ["x", "Delete"], shown: "X", label: "Not an animal", run: thenGoOn(shapes.remove) },
  ];
  useShortcuts([
    confirm,
    ...moving,
    ...editing,
    ...actions,
    ...toolShortcuts(tools),
    ...drawing.shortcuts,
  ]);

  const others = shapes.regions.filter(
    ({ ref, status }) => ref !== region.ref && status === "accepted",
  );
  return (
    <main className={ui.workbench}>
      <header>
        <ToolBar {...tools} />
        <h1 className={ui.clipped} title={region.filename}>
          {region.filename}
        </h1>
      </header>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1} aria-busy={!shapes.loaded}>
        <Viewport
          frame={region}
          focus={around(region, RADII_SHOWN)}
          upcoming={upcoming.map((next) => ({ frame: next, focus: around(next, RADII_SHOWN) }))}
          control={view}
          look={look}
          metresPerPx={scaleForBar(sample)}
          onShiftWheel={(delta) => shapes.resize(Math.exp(-delta * GROWTH_PER_WHEEL_PX))}
          onDoubleClick={shapes.addCircle}
        >
          {(scale, sees) => (
            <>
              <Rings
                {...{ shapes, scale, sees }}
                regions={[region, ...others]}
                isDrawing={drawing.tool !== "select"}
                outlined
              />
              {drawing.layer(scale)}
            </>
          )}
        </Viewport>
        <ToolHint text={drawing.hint || adviceOn(selected ?? region)} />
      </div>
      <footer>
        <ShortcutButtons shortcuts={moving} />
        <LookControl />
        <span className={ui.spacer} />
        <span className={ui.muted}>
          Shape {number(index + 1)} of {number(queue.length)}
        </span>
        <ShortcutButton shortcut={confirm} primary />
      </footer>
      <aside>
        {selected && <SelectedRegion region={selected} actions={actions} />}
        <LabelPanel volumeId={job.volume_id} />
        <ShortcutList title="Keys" shortcuts={editing} />
      </aside>
      {track.dialog}
    </main>
  );
}

function adviceOn(region: Region): string {
  return isPoint(region)
    ? "A point has no size. Keep it, or give it a shape with a tool above."
    : "Fit the shape to its animal with the handles. Shift with the wheel resizes it.";
}
