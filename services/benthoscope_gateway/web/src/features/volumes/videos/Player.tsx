/** A video with its timeline. Where it rests on a stored frame, it is an image to draw on. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { Link, useNavigate } from "react-router";
import { useStore } from "zustand";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import {
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
  ShortcutList,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { useSwitch } from "../../../lib/ui/preferences";
import { cx, ui } from "../../../lib/ui/styles";
import { undoLast } from "../../../lib/undo";
import { mayAnswer, useEditor } from "../../annotations/editor";
import type { Point } from "../../annotations/geometry";
import {
  SHAPE_TOOLS,
  type Tool,
  ToolBar,
  ToolHint,
  toolShortcuts,
} from "../../annotations/viewer/drawing/tools";
import { useDrawing } from "../../annotations/viewer/drawing/useDrawing";
import { useShapes } from "../../annotations/viewer/drawing/useShapes";
import { Rings } from "../../annotations/viewer/regions/Rings";
import { SelectedRegion } from "../../annotations/viewer/regions/SelectedRegion";
import { type ViewControl, Viewport, zoomShortcuts } from "../../annotations/viewer/Viewport";
import { LabelPanel } from "../../labels/LabelPanel";
import { useReviewTree } from "../../labels/levels";
import type { Playback } from "../../video/playback";
import { type Video, type VideoFrame, videosQuery } from "../../video/queries";
import { rowsOf } from "../../video/rows";
import { Clock, MovingShapes, Picture, Waiting } from "../../video/Screen";
import { StretchList, useStretches } from "../../video/Stretches";
import { Timeline } from "../../video/Timeline";
import { itemBeside } from "../../video/times";
import { tracksQuery } from "../../video/tracks/queries";
import { useTrackActions } from "../../video/tracks/useTrackTools";
import { useHeldFrame } from "../../video/useHeldFrame";
import { whyNoFilm } from "../../video/usePlayback";
import { useSelectedActions } from "../images/useSelectedActions";
import styles from "./Player.module.css";

const OFFERED: Tool[] = ["select", ...SHAPE_TOOLS];
const SPEEDS = [0.25, 0.5, 1, 2, 4];
const JUMP_S = 5;

type Props = { video: Video; frames: VideoFrame[]; playback: Playback; linkedRef?: string };

/** What is to be done on a frame, once it is held and its regions are loaded. */
type Errand = { imageId?: number; regionId?: number; ref?: string; point?: Point };

export function Player({ video, frames, playback, linkedRef }: Props) {
  const { volumeId, path } = useWorkspace();
  const editor = useEditor();
  const { held, frame, isTaking, goTo, hold } = useHeldFrame(video, frames, playback);
  const shapes = useShapes(editor, frame, frame.image_id);
  const drawing = useDrawing(shapes, frame);
  const stretches = useStretches(video, playback);
  const { selected } = shapes;
  const { element, state } = playback;
  const isPlaying = useStore(state, (now) => now.isPlaying);
  const view = useRef<ViewControl>(null);
  const unreviewed = useSwitch("unreviewed", "U", "Unreviewed, dashed");
  const rows = useRows(video);
  useEffect(focusSurface, []);

  const [errand, setErrand] = useState<Errand | undefined>({ ref: linkedRef });
  const isHeld = !!held && shapes.loaded;
  const isReady = isHeld && (errand?.imageId ?? held.image_id) === held.image_id;
  const runErrand = useEffectEvent(({ regionId, ref, point }: Errand) => {
    const region = shapes.regions.find((each) => each.id === regionId || each.ref === ref);
    if (region) shapes.select(region.ref);
    if (point) shapes.addCircle(point);
    setErrand(undefined);
  });
  useEffect(() => void (errand && isReady && runErrand(errand)), [errand, isReady]);
  const letGo = useEffectEvent(() => {
    shapes.select(undefined);
    drawing.choose("select");
  });
  useEffect(() => void (held || letGo()), [held]);

  function show(imageId: number | undefined, regionId?: number) {
    const wanted = frames.find(({ image_id }) => image_id === imageId);
    if (!wanted) return;
    goTo(wanted);
    setErrand({ imageId, regionId });
  }
  function choose(tool: Tool) {
    if (tool === "select") drawing.choose(tool);
    else hold(() => drawing.choose(tool));
  }
  function addAt(point: Point) {
    if (mayAnswer()) hold(({ image_id }) => setErrand({ imageId: image_id, point }));
  }
  function stepFrames(by: number) {
    const { pictureS, clockS } = state.getState();
    const beside = itemBeside(frames, pictureS ?? clockS, by);
    if (beside) goTo(beside);
  }
  function undo() {
    if (drawing.isUnderWay) return drawing.stepBack();
    shapes.commit();
    show(undoLast(volumeId, held?.image_id)?.image?.id);
  }
  const sideways = (modifier: string, shown: string, label: string, run: (by: 1 | -1) => void) => ({
    keys: [`${modifier}ArrowLeft`, `${modifier}ArrowRight`],
    ...{ shown, label, repeats: true, keyOnly: true },
    run: (event?: KeyboardEvent) => run(event?.key === "ArrowLeft" ? -1 : 1),
  });
  const playing: Shortcut = {
    keys: ["Space"],
    shown: "Space",
    label: isPlaying ? "Pause" : "Play",
    run: () => (isPlaying ? playback.pause() : playback.play()),
  };
  const editing: Shortcut[] = [
    { keys: ["a"], shown: "A", label: "Add an animal", run: () => choose("circle"), edits: true },
    stretches.marking,
    undoShortcut(undo),
  ];
  const moving: Shortcut[] = [
    sideways("", "← →", "Step", (by) => playback.step(by)),
    sideways("Shift+", "⇧← →", `Jump ${JUMP_S} seconds`, (by) =>
      element ? playback.seek(state.getState().clockS + by * JUMP_S) : playback.step(by),
    ),
    { keys: ["p"], shown: "P", label: "Previous stored frame", run: () => stepFrames(-1) },
    { keys: ["n"], shown: "N", label: "Next stored frame", run: () => stepFrames(1) },
    ...zoomShortcuts(view),
    { keys: ["f"], shown: "F", label: "Fit", run: () => view.current?.fit() },
    unreviewed,
  ];
  const track = useTrackActions(selected, (next) => show(next.image_id, next.id));
  // Space plays, whatever is selected.
  const actions = [
    ...useSelectedActions(shapes, drawing).map((action) =>
      action.shown === "Space" ? { ...action, keys: ["Enter"], shown: "Enter" } : action,
    ),
    ...track.shortcuts,
  ];
  const tools = { offered: OFFERED, tool: drawing.tool, choose };
  useShortcuts([
    playing,
    ...editing,
    ...moving,
    ...actions,
    ...toolShortcuts(tools),
    ...stretches.cancelling,
    ...drawing.shortcuts,
  ]);

  const shown = shapes.regions.filter(
    ({ ref, status }) =>
      ref === selected?.ref || (status === "unreviewed" ? unreviewed.on : status !== "rejected"),
  );
  return (
    <main className={cx(ui.workbench, styles.player)}>
      <header>
        <ToolBar {...tools} />
        <VideoChoice video={video} />
      </header>
      {whyNoFilm(video) && <p className={cx(ui.banner, styles.banner)}>{whyNoFilm(video)}</p>}
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1} aria-busy={!isReady}>
        <Viewport
          frame={frame}
          scene={video.id}
          backdrop={element && <Picture element={element} />}
          hidesImage={!held}
          control={view}
          onClick={() => shapes.select(undefined)}
          onDoubleClick={drawing.tool === "select" ? addAt : undefined}
        >
          {(scale, sees) => (
            <>
              <MovingShapes
                {...{ playback, scale, isHeld }}
                videoId={video.id}
                hidesUnreviewed={!unreviewed.on}
                onClick={show}
              />
              {isHeld && (
                <>
                  <Rings
                    {...{ shapes, scale, sees }}
                    regions={shown}
                    outlined={false}
                    isDrawing={drawing.tool !== "select"}
                  />
                  {drawing.layer(scale)}
                </>
              )}
            </>
          )}
        </Viewport>
        <Waiting playback={playback} />
        <ToolHint text={isTaking ? "Taking this frame…" : drawing.hint || stretches.hint} />
      </div>
      <Timeline
        {...{ playback, frames, rows }}
        lengthS={video.length_s}
        exclusions={stretches.exclusions}
        markS={stretches.markS}
        onTrack={({ imageId, regionId }) => show(imageId, regionId)}
        onStretch={stretches.add}
      />
      <footer>
        <span className={styles.playing}>
          <ShortcutButton shortcut={playing} primary />
        </span>
        <Clock playback={playback} lengthS={video.length_s} />
        <Speed playback={playback} />
        <ShortcutButtons shortcuts={editing} />
        <span className={ui.spacer} />
        {held?.unusable && <span className={ui.warning}>Excluded as unusable</span>}
        {held && <Link to={`${path}/images/${held.image_id}`}>Open this frame</Link>}
      </footer>
      <aside>
        {selected && (
          <SelectedRegion region={selected} actions={actions.filter((each) => each.shown)} />
        )}
        {can("annotator") && <LabelPanel volumeId={volumeId} />}
        <StretchList {...{ video, playback }} exclusions={stretches.exclusions} />
        <ShortcutList title="Keys" shortcuts={moving} />
      </aside>
      {track.dialog}
    </main>
  );
}

function useRows(video: Video) {
  const tree = useReviewTree();
  const { data: tracks } = useQuery(tracksQuery(video));
  return useMemo(() => {
    const spans = tracks?.map((track) => ({
      firstS: track.first_s ?? 0,
      lastS: track.last_s ?? 0,
      status: track.status,
      labelId: tree.allAtLevel(track.label_ids)[0],
      regionId: track.region_id,
      imageId: track.image_id,
    }));
    return rowsOf(spans ?? [], (labelId) => tree.name(labelId));
  }, [tracks, tree]);
}

function VideoChoice({ video }: { video: Video }) {
  const { volumeId, path } = useWorkspace();
  const navigate = useNavigate();
  const { data: videos = [] } = useQuery(videosQuery(volumeId));
  if (videos.length < 2) {
    return (
      <h1 className={cx(ui.clipped, styles.name)} title={video.filename}>
        {video.filename}
      </h1>
    );
  }
  return (
    <div className={cx(ui.spacer, styles.name)}>
      <select
        aria-label="Video"
        title={video.filename}
        value={video.id}
        onChange={({ target }) => navigate(`${path}/videos/${target.value}`)}
      >
        {videos.map(({ id, filename }) => (
          <option key={id} value={id}>
            {filename}
          </option>
        ))}
      </select>
    </div>
  );
}

function Speed({ playback }: { playback: Playback }) {
  const speed = useStore(playback.state, (state) => state.speed);
  return (
    <select
      aria-label="Speed"
      value={speed}
      onChange={({ target }) => {
        playback.state.setState({ speed: Number(target.value) });
        focusSurface();
      }}
    >
      {SPEEDS.map((each) => (
        <option key={each} value={each}>
          {each} ×
        </option>
      ))}
    </select>
  );
}
