/** The tool in her hand, and the shape that she is drawing with it. */

import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { editsAll, type Shortcut, undoShortcut } from "../../../../lib/ui/keys";
import { notify } from "../../../../lib/ui/notices";
import type { Drawn, Frame } from "../../editor";
import { circleOf, ofCircle, type Point, SHAPE_NAMES, through } from "../../geometry";
import { DrawingSurface } from "./DrawingSurface";
import { CornersSketch, DraggedSketch, OutlineSketch } from "./Sketches";
import { onSameAnimal } from "./sizes";
import { SHAPE_TOOLS, TOOLS, type Tool } from "./tools";
import { type Outlining, useOutlining } from "./useOutlining";
import type { Shapes } from "./useShapes";

export type Drawing = ReturnType<typeof useDrawing>;

function outlineHint({ prompt, geometry, isPreparing, isWorking, error }: Outlining): string {
  if (error) return error.message.replace(/\.?$/, ".");
  if (isPreparing) return "Getting the outline tool ready. The first time takes a moment.";
  if (isWorking) return "Working out the outline…";
  if (!prompt) return TOOLS.outline.hint;
  return geometry
    ? "Enter keeps it. A click nearby adds a part, a right click removes one, and Esc starts over."
    : "No outline was found here. Drag a box around the animal, or draw it as a polygon.";
}

/**
 * A new shape is a new annotation, unless she has asked to redraw the selected one. With
 * `alwaysRedraws` she need not ask.
 */
export function useDrawing(shapes: Shapes, frame: Frame, alwaysRedraws = false) {
  const { selected, annotations } = shapes;
  const [chosen, setChosen] = useState<{ tool: Tool; redraws?: string }>({ tool: "select" });
  const redrawn = alwaysRedraws || chosen.redraws === selected?.ref ? selected : undefined;
  // A tool that was taken up for one annotation goes with that annotation.
  const isOrphaned =
    (chosen.redraws && !redrawn) || (chosen.tool === "length" && selected?.status !== "accepted");
  if (isOrphaned) setChosen({ tool: "select" });
  const { tool } = chosen;

  const subject = `${frame.image_id} ${alwaysRedraws && selected?.ref}`;
  const outlining = useOutlining(frame, annotations, tool === "outline", subject, makeWay);
  const [sketch, setSketch] = useState({ subject, corners: [] as Point[] });
  if (sketch.subject !== subject) setSketch({ subject, corners: [] });
  const { corners } = sketch;
  const setCorners = (next: Point[]) => setSketch({ subject, corners: next });
  // Outlining an annotated animal gives that annotation the outline, or it would count twice.
  const replaced =
    redrawn ?? (outlining.geometry && onSameAnimal(annotations, circleOf(outlining.geometry)));

  /** An outline that was to redraw a shape is not kept unasked, since she may have rejected that. */
  function leaveOutline() {
    const { geometry, isWorking } = outlining;
    if (geometry && !isWorking && !redrawn) {
      notify("The outline was kept. Z takes it back.");
      shapes.draw({ geometry, traced: true }, replaced);
    } else if (geometry || isWorking) notify("The outline was not kept, as you left before Enter.");
  }
  function makeWay(): boolean {
    if (outlining.isWorking) notify("The outline is still being worked out.");
    else if (redrawn) notify("That is far from this outline. Enter keeps it, and Esc starts over.");
    else finish();
    return !outlining.isWorking && !redrawn;
  }
  // It holds the last render's, since an outline belongs to the image that she has just left.
  const onLeaving = useRef<() => void>(undefined);
  useLayoutEffect(() => {
    onLeaving.current = leaveOutline;
  });
  // A new subject is a way of leaving too.
  useLayoutEffect(() => {
    function leave() {
      onLeaving.current?.();
      onLeaving.current = undefined;
    }
    addEventListener("pagehide", leave);
    return () => {
      removeEventListener("pagehide", leave);
      leave();
    };
  }, [subject]);

  function dropSketch() {
    onLeaving.current = undefined;
    setCorners([]);
    outlining.clear();
  }
  function choose(next: Tool, redraws = SHAPE_TOOLS.includes(next) ? chosen.redraws : undefined) {
    if (next === "length" && selected?.status !== "accepted") {
      return notify("Select an annotation first. Then you can draw its length.");
    }
    shapes.commit();
    onLeaving.current?.();
    dropSketch();
    setChosen({ tool: next, redraws: alwaysRedraws ? undefined : redraws });
  }
  function store(drawn: Drawn) {
    shapes.draw(drawn, replaced);
    endSketch();
  }
  function endSketch() {
    dropSketch();
    if (chosen.redraws) choose("select");
  }
  function finish() {
    if (tool === "line" || tool === "polygon") {
      const fewest = tool === "line" ? 2 : 3;
      if (corners.length >= fewest) store({ geometry: through(tool, corners) });
      else notify(`A ${tool} needs at least ${fewest} corners.`);
    } else if (outlining.isWorking) notify("The outline is still being worked out.");
    else if (outlining.geometry) store({ geometry: outlining.geometry, traced: true });
    else notify("There is no outline to keep.");
  }
  function addCircle(centre: Point) {
    if (redrawn) store({ geometry: ofCircle(shapes.usualCircle(centre)) });
    else shapes.addCircle(centre);
  }
  const stepBack = () => (corners.length ? setCorners(corners.slice(0, -1)) : outlining.stepBack());

  function layer(scale: number): ReactNode {
    const common = { limits: frame, scale };
    if (tool === "outline") return <OutlineSketch {...common} outlining={outlining} />;
    if (tool === "line" || tool === "polygon") {
      return <CornersSketch {...common} shape={tool} {...{ corners, setCorners, finish }} />;
    }
    if (tool === "circle" || tool === "rectangle") {
      const onClick = tool === "circle" ? addCircle : undefined;
      const onDraw = (geometry: Drawn["geometry"]) => store({ geometry });
      return <DraggedSketch key={tool} {...common} shape={tool} {...{ onDraw, onClick }} />;
    }
    if (tool !== "point") return null;
    return (
      <DrawingSurface
        limits={frame}
        onClick={(point, { detail }) =>
          detail < 2 && store({ geometry: through("point", [point]) })
        }
      />
    );
  }

  const isUnderWay = corners.length > 0 || !!outlining.prompt;
  const hint = tool === "outline" ? outlineHint(outlining) : TOOLS[tool].hint;
  const replacing = replaced && SHAPE_TOOLS.includes(tool);
  const whileUnderWay: Shortcut[] = [
    { keys: ["Enter", "Space"], run: finish },
    { keys: ["Backspace", "Delete"], run: stepBack },
    { keys: ["Escape"], run: endSketch },
    undoShortcut(stepBack),
  ];
  const whileHeld: Shortcut[] = [{ keys: ["Escape"], run: () => choose("select") }];
  return {
    tool,
    choose,
    layer,
    isUnderWay,
    stepBack,
    finish,
    hint: replacing ? `${hint} It replaces the ${SHAPE_NAMES[replaced.geometry.shape]}.` : hint,
    /** They take over keys that have another use at other times, so list them last. */
    shortcuts: isUnderWay ? whileUnderWay : tool === "select" ? [] : whileHeld,
    /** For the selected annotation. */
    redrawing: editsAll([
      {
        keys: ["Shift+O"],
        shown: "⇧O",
        label: "Outline it",
        run() {
          if (!selected) return;
          choose("outline", selected.ref);
          outlining.startFrom(selected);
        },
      },
      ...(alwaysRedraws
        ? []
        : [
            {
              keys: ["Shift+D"],
              shown: "⇧D",
              label: "Redraw it",
              run: () => choose(SHAPE_TOOLS.includes(tool) ? tool : "circle", selected?.ref),
            },
          ]),
    ]),
  };
}
