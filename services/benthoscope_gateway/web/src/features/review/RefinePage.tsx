import { useQuery } from "@tanstack/react-query";
import { useEffect, useId, useRef, useState } from "react";
import { Link } from "react-router";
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
import { type Region, useRegions } from "../annotations/regions";
import { Rings } from "../annotations/viewer/Rings";
import { useCircles } from "../annotations/viewer/useCircles";
import { imageRegionsQuery } from "../annotations/viewer/useImageRegions";
import { around, type ViewControl, Viewport, zoomShortcuts } from "../annotations/viewer/Viewport";
import { LabelPanel } from "../labels/LabelPanel";
import { listVolume } from "./sources";
import { useSuggestedRadius } from "./useSuggestedRadius";

const BATCH = 1000;
const AHEAD = 2;
const RADII_SHOWN = 9;
const GROWTH_PER_WHEEL_PX = 0.0007;

/** Steps through the accepted circles, until each has been confirmed or corrected. */
export function RefinePage() {
  const [visit, setVisit] = useState(0);
  if (!can("annotator")) {
    return (
      <Placeholder title="A viewer cannot refine circles">
        <Link to="../annotations">Look at the annotations</Link>
      </Placeholder>
    );
  }
  return <Round key={visit} again={() => setVisit(visit + 1)} />;
}

function Round({ again }: { again: () => void }) {
  const job = useJob();
  const editor = useEditor();
  const [index, setIndex] = useState(0);
  const query = useQuery({
    queryKey: ["unrefined", useId()],
    queryFn: () => listVolume(job.volume_id, { status: "accepted", refined: false, limit: BATCH }),
    staleTime: "static",
    gcTime: 0,
  });
  const queue = useRegions(query.data?.refs ?? []);
  const region = queue[index];
  const undo = () => setIndex(editor.undo() ?? index);
  useShortcuts(region ? [] : [undoShortcut(undo)]);

  if (!query.data) return <Pending query={query} what="the circles" />;
  if (region) return <Step {...{ job, editor, region, queue, index, setIndex, undo }} />;
  const more =
    query.data.next_cursor || queue.some(({ own }) => own?.decision === "accept" && !own.circle);
  return (
    <Placeholder title={more ? "That was the last of this batch" : "No circles are left to refine"}>
      <p>Circles that you accept in a grid come here, to be fitted to their animals.</p>
      <DuplicatesNotice />
      <div className={ui.row}>
        {more && (
          <button type="button" onClick={again}>
            Go on with the rest
          </button>
        )}
        <Link className={cx(ui.button, ui.primary)} to={`/jobs/${job.id}`}>
          See what to do next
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
  const circles = useCircles(
    editor,
    region,
    index,
    region.ref,
    useSuggestedRadius(job, queue, index),
  );
  const view = useRef<ViewControl>(null);
  const upcoming = queue.slice(index + 1, index + 1 + AHEAD);
  const nextImageId = upcoming[0]?.image_id;
  useEffect(focusSurface, []);
  useEffect(() => {
    if (nextImageId) void queryClient.prefetchQuery(imageRegionsQuery(nextImageId));
  }, [nextImageId]);

  /** What was deleted meanwhile, perhaps as a duplicate, is passed over. */
  function step(by: number) {
    circles.commit();
    const due = ({ status }: Region, at: number) => status === "accepted" && (at - index) * by > 0;
    const next = by > 0 ? queue.findIndex(due) : queue.findLastIndex(due);
    if (next >= 0 || by > 0) setIndex(next < 0 ? queue.length : next);
  }
  /** After a circle nearby, the way leads back to the one that is due. */
  const thenGoOn = (act: () => void) => () => {
    if (!view.current?.isDrawn()) return;
    const isSelected = circles.selected?.ref === region.ref;
    act();
    isSelected ? step(1) : circles.select(region.ref);
  };
  const confirm = {
    keys: ["Enter"],
    shown: "Enter",
    label: "It fits, go on",
    run: thenGoOn(circles.confirm),
  };
  const moving: Shortcut[] = [
    undoShortcut(() => {
      circles.commit();
      undo();
    }),
    ...stepShortcuts("Skip", step),
    useBoost(),
  ];
  function addMissed(byKey?: KeyboardEvent) {
    const side = region.x + 2.5 * region.r < region.image_width ? 1 : -1;
    const beside = { x: region.x + side * 2.5 * region.r, y: region.y };
    circles.add((byKey && view.current?.pointed()) || beside);
  }
  const editing: Shortcut[] = [
    arrows("Move; Shift for far", circles.move),
    ...circles.resizing,
    { keys: ["x", "Delete"], shown: "X", label: "Not an animal", run: thenGoOn(circles.remove) },
    { keys: ["a"], shown: "A", label: "Add a missed animal", run: addMissed },
    ...zoomShortcuts(view),
  ];
  useShortcuts([confirm, ...moving, ...editing]);

  const others = circles.regions.filter(
    ({ ref, status }) => ref !== region.ref && status === "accepted",
  );
  return (
    <main className={ui.workbench}>
      <header>
        <h1 className={ui.clipped}>
          Drag the circle onto the animal, and size it with the wheel. Double-click adds a missed
          one
        </h1>
        <span className={cx(ui.muted, ui.clipped)}>{region.filename}</span>
      </header>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1} aria-busy={!circles.loaded}>
        <Viewport
          frame={region}
          focus={around(region, RADII_SHOWN)}
          upcoming={upcoming.map((next) => ({ frame: next, focus: around(next, RADII_SHOWN) }))}
          control={view}
          onWheel={(delta) => circles.resize(Math.exp(-delta * GROWTH_PER_WHEEL_PX))}
          onDoubleClick={circles.add}
        >
          {(scale, sees) => (
            <Rings
              regions={[region, ...others]}
              circles={circles}
              scale={scale}
              sees={sees}
              outlined
            />
          )}
        </Viewport>
      </div>
      <footer>
        {moving.map((shortcut) => (
          <ShortcutButton key={shortcut.shown} shortcut={shortcut} />
        ))}
        <span className={ui.spacer} />
        <span className={ui.muted}>
          Circle {number(index + 1)} of {number(queue.length)}
        </span>
        <ShortcutButton shortcut={confirm} primary />
      </footer>
      <aside>
        <LabelPanel volumeId={job.volume_id} onPick={circles.label} />
        <ShortcutList title="The circle" shortcuts={editing} />
      </aside>
    </main>
  );
}
