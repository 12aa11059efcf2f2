import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { noveltyQuery } from "../../../lib/api/pictures";
import { imageQuery, volumeQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { number } from "../../../lib/ui/format";
import {
  arrows,
  focusSurface,
  type Shortcut,
  ShortcutList,
  stepShortcuts,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { useBoost, useSwitch } from "../../../lib/ui/preferences";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { undoLast } from "../../../lib/undo";
import { type Editor, type Frame, useEditor } from "../../annotations/editor";
import { othersOpinionsOn } from "../../annotations/opinions";
import { isKnown, type Region, regionOf } from "../../annotations/regions";
import { TagsAndNote } from "../../annotations/TagsAndNote";
import {
  SHAPE_TOOLS,
  type Tool,
  ToolBar,
  ToolHint,
  toolShortcuts,
} from "../../annotations/viewer/drawing/tools";
import { useDrawing } from "../../annotations/viewer/drawing/useDrawing";
import { useShapes } from "../../annotations/viewer/drawing/useShapes";
import { useLook } from "../../annotations/viewer/LookControl";
import { AnnotationList } from "../../annotations/viewer/regions/AnnotationList";
import { Rings } from "../../annotations/viewer/regions/Rings";
import { SelectedRegion } from "../../annotations/viewer/regions/SelectedRegion";
import { ViewerFooter } from "../../annotations/viewer/ViewerFooter";
import {
  inContext,
  PAN_PX,
  type ViewControl,
  Viewport,
  zoomShortcuts,
} from "../../annotations/viewer/Viewport";
import { WhoSaidWhat } from "../../annotations/WhoSaidWhat";
import { FramePanel } from "../../frames/FramePanel";
import { LineTool } from "../../frames/scale/LineTool";
import { MeasureLayer } from "../../frames/scale/MeasureLayer";
import { scaleForBar } from "../../frames/scale/perspective";
import { useMeasures } from "../../frames/scale/useMeasures";
import { LabelPanel } from "../../labels/LabelPanel";
import { TRACK_KEYS, useTrackActions } from "../../video/tracks/useTrackTools";
import { DeleteImage } from "../DeleteImage";
import { ImageFinder } from "./ImageFinder";
import { ImageLabels } from "./ImageLabels";
import styles from "./ImagePage.module.css";
import { Metadata } from "./Metadata";
import { useSelectedActions } from "./useSelectedActions";
import { useZones, ZoneLayer, ZonePanel } from "./Zones";

const OFFERED: Tool[] = ["select", ...SHAPE_TOOLS, "length", "lasers", "zones"];

export function imageLink(path: string, { image_id, ref }: Region): string {
  return `${path}/images/${image_id}?${new URLSearchParams({ region: ref })}`;
}

type Image = Schemas["Image"] & Schemas["Neighbours"];

export function ImagePage() {
  const editor = useEditor();
  const query = useQuery({
    ...imageQuery(Number(useParams().imageId)),
    placeholderData: keepPreviousData,
  });
  const image = query.data;
  return image ? <ImageView {...{ editor, image }} /> : <Pending query={query} what="the image" />;
}

function frameOf({ id, filename, width, height }: Image): Frame {
  return { image_id: id, filename, image_width: width, image_height: height };
}

function ImageView({ editor, image }: { editor: Editor; image: Image }) {
  const { volumeId, job, path } = useWorkspace();
  const navigate = useNavigate();
  const frame = frameOf(image);
  const linked = useSearchParams()[0].get("region") ?? "";
  const start =
    isKnown(linked) && regionOf(linked).image_id === image.id ? regionOf(linked) : undefined;
  const shapes = useShapes(editor, frame, image.id, start?.ref);
  const drawing = useDrawing(shapes, frame);
  const { selected } = shapes;
  const { tool, choose } = drawing;
  const zones = useZones(volumeId);
  const measures = useMeasures(editor, frame, shapes.regions);
  const track = useTrackActions(selected, (next) => {
    shapes.commit();
    navigate(imageLink(path, next));
  });
  const actions = [...useSelectedActions(shapes, drawing, measures), ...track.shortcuts];
  const look = useLook();
  const view = useRef<ViewControl>(null);
  const { data: volume } = useQuery(volumeQuery(volumeId));
  const { data: next } = useQuery({ ...imageQuery(image.next_id ?? 0), enabled: !!image.next_id });
  useEffect(focusSurface, []);

  const unreviewed = useSwitch("unreviewed", "U", "Unreviewed, dashed");
  const rejected = useSwitch("rejected", "R", "Rejected, dotted");
  const outlines = useSwitch("outlines", "I", "A detector’s outlines in circles");
  const novelty = useSwitch("novelty", "H", "Map of what stands out");
  const map = useQuery({ ...noveltyQuery(job?.id ?? 0, image.id), enabled: novelty.on && !!job });
  const hidden = { unreviewed: !unreviewed.on, rejected: !rejected.on } as Record<string, boolean>;
  const shown = shapes.regions.filter(
    ({ ref, status }) => !hidden[status] || ref === selected?.ref,
  );

  function open(imageId: number | null | undefined) {
    shapes.commit();
    if (imageId && imageId !== image.id) navigate(`${path}/images/${imageId}`);
  }
  function step(by: number) {
    const order = shown.toSorted((a, b) => a.x - b.x);
    const at = order.findIndex(({ ref }) => ref === selected?.ref);
    const region = order.at((Math.max(at, by > 0 ? -1 : 0) + by) % order.length);
    if (!region) return;
    shapes.select(region.ref);
    view.current?.reveal(region);
  }
  function goTo(region: Region) {
    shapes.select(region.ref);
    view.current?.fit(inContext(region));
  }
  function addHere() {
    if (view.current) shapes.addCircle(view.current.pointed() ?? view.current.centre());
  }
  function drawLine(line: number[]) {
    if (tool === "lasers") measures.setDots(line);
    else if (selected) measures.setLength(selected, line);
    choose("select");
  }
  /** She is led to the image that the undo has changed, so that she sees the result. */
  function undo() {
    if (drawing.isUnderWay) return drawing.stepBack();
    shapes.commit();
    open(undoLast(volumeId, image.id)?.image?.id);
  }
  const moving: Shortcut[] = [
    undoShortcut(undo),
    ...stepShortcuts("Next", (by) => open(by > 0 ? image.next_id : image.previous_id)),
    ...zoomShortcuts(view),
    { keys: ["f"], shown: "F", label: "Fit", run: () => view.current?.fit() },
    useBoost(),
  ];
  if (track.isFromVideo(frame)) {
    moving.push({ ...TRACK_KEYS.play, run: () => track.play(frame, selected) });
  }
  const browsing: Shortcut[] = [
    { keys: ["j"], shown: "J", label: "Next shape", repeats: true, run: () => step(1) },
    { keys: ["k"], shown: "K", label: "Previous shape", repeats: true, run: () => step(-1) },
    {
      keys: ["a"],
      shown: "A",
      label: "Add a circle here",
      run: addHere,
      edits: true,
      keyOnly: true,
    },
    arrows("Pan", (dx, dy, shift) =>
      shift && selected && can("annotator")
        ? shapes.move(dx, dy)
        : view.current?.pan(dx * PAN_PX, dy * PAN_PX),
    ),
  ];
  const layers = [unreviewed, rejected, outlines, ...(job ? [novelty] : [])];
  const tools = { offered: OFFERED, tool, choose };
  useShortcuts([
    ...moving,
    ...browsing,
    ...layers,
    ...actions,
    ...toolShortcuts(tools),
    ...drawing.shortcuts,
  ]);

  return (
    <main className={cx(ui.workbench, styles.viewer)}>
      <header>
        <Link to={`${path}/images?around=${image.id}`}>← All images</Link>
        <h1 className={ui.clipped} title={image.filename}>
          {image.filename}
        </h1>
        {measures.frame?.unusable && <span className={ui.warning}>Excluded as unusable</span>}
        <span className={ui.muted}>
          {!shapes.loaded && "Loading its regions… "}
          {number(image.position)} of {volume && number(volume.image_count)}
        </span>
        <ImageFinder volumeId={volumeId} open={open} />
      </header>
      <div className={styles.tools}>
        <ToolBar {...tools} />
      </div>
      <aside className={styles.annotations}>
        {tool === "zones" && <ZonePanel zones={zones} />}
        <AnnotationList regions={shapes.regions} selected={selected} onChoose={goTo} />
        {selected && tool !== "zones" && (
          <>
            <SelectedRegion region={selected} actions={actions.filter(({ shown }) => shown)} />
            <TagsAndNote editor={editor} region={selected} position={image.id} />
            {othersOpinionsOn(selected).length > 0 && <WhoSaidWhat region={selected} />}
          </>
        )}
        {!selected && tool !== "zones" && (
          <>
            <p className={ui.muted}>
              A drag moves the image, and the wheel zooms. Click a shape to select it.
            </p>
            <ShortcutList title="Keys" shortcuts={browsing} />
          </>
        )}
      </aside>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1} aria-busy={!shapes.loaded}>
        <Viewport
          frame={frame}
          focus={start && inContext(start)}
          upcoming={next ? [{ frame: frameOf(next) }] : []}
          look={look}
          metresPerPx={scaleForBar(measures.frame)}
          control={view}
          onClick={() => shapes.select(undefined)}
          onDoubleClick={tool === "select" ? shapes.addCircle : undefined}
        >
          {(scale, sees) => (
            <>
              {novelty.on && map.data && <NoveltyMap image={image} url={map.data.src} />}
              <Rings
                {...{ shapes, scale, sees }}
                regions={shown}
                outlined={outlines.on}
                isDrawing={tool !== "select"}
              />
              <ZoneLayer frame={frame} zones={zones} scale={scale} drawing={tool === "zones"} />
              <MeasureLayer measures={measures} scale={scale} />
              {(tool === "lasers" || tool === "length") && (
                <LineTool key={`${tool} ${image.id}`} frame={frame} onDraw={drawLine} />
              )}
              {drawing.layer(scale)}
            </>
          )}
        </Viewport>
        <ToolHint text={drawing.hint} />
      </div>
      <ViewerFooter {...{ moving, layers }}>
        {novelty.on && map.error && <p className={ui.muted}>{map.error.message}</p>}
      </ViewerFooter>
      <aside>
        <div className={styles.labels}>
          <LabelPanel volumeId={volumeId} />
          <Metadata image={image} />
        </div>
        <ImageLabels editor={editor} image={image} />
        {measures.frame && <FramePanel frame={measures.frame} measures={measures} />}
        <DeleteImage image={image} />
      </aside>
      {track.dialog}
    </main>
  );
}

function NoveltyMap({ image: { width, height }, url }: { image: Image; url: string }) {
  return (
    <>
      <mask id="novelty">
        <image href={url} width={width} height={height} preserveAspectRatio="none" />
      </mask>
      <rect className={styles.novelty} width={width} height={height} mask="url(#novelty)" />
    </>
  );
}
