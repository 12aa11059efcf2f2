import { useEffect, useRef, useState } from "react";
import { queryClient } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { ask } from "../../../lib/ui/dialogs/confirming";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { counted, number } from "../../../lib/ui/format";
import {
  arrows,
  focusSurface,
  keepFocus,
  type Shortcut,
  ShortcutButtons,
  ShortcutList,
  stepShortcuts,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { useBoost } from "../../../lib/ui/preferences";
import { cx, ui } from "../../../lib/ui/styles";
import { recordFinal } from "../../../lib/undo";
import type { Editor } from "../../annotations/editor";
import {
  TOOLS,
  type Tool,
  ToolBar,
  ToolHint,
  toolShortcuts,
} from "../../annotations/viewer/drawing/tools";
import { LookControl, useLook } from "../../annotations/viewer/LookControl";
import { useRelabelling } from "../../annotations/viewer/regions/SelectedRegion";
import {
  type Focus,
  PAN_PX,
  type ViewControl,
  Viewport,
  zoomShortcuts,
} from "../../annotations/viewer/Viewport";
import { changeFrames } from "../../frames/queries";
import { LabelPanel } from "../../labels/LabelPanel";
import { useReviewTree } from "../../labels/levels";
import { useZones, ZoneLayer } from "../../volumes/images/Zones";
import { MarkLayer } from "./MarkLayer";
import { type Audit, sampleQuery, type Unit, unitNoun } from "./queries";
import styles from "./UnitView.module.css";
import { useMarks } from "./useMarks";
import type { MarkWrite } from "./writes";

// A doubled click or key must not finish a unit that she has not seen.
const FIRST_LOOK_MS = 400;
// With this many annotations unmarked, and more than are marked, Done was probably a slip.
const MANY_UNMARKED = 5;
const TILE_MARGIN = 1.06;

type Props = {
  editor: Editor;
  undo: () => void;
  audit: Audit;
  unit: Unit;
  unsent: MarkWrite[];
  next?: Unit;
  progress: [position: number, of: number];
  onStep: (by: number) => void;
  onFinished: () => void;
};

function focusOn({ id, tile, image_width, image_height }: Unit, fits = 0): Focus | undefined {
  const [width, height] = [tile.right - tile.left, tile.bottom - tile.top];
  if (width === image_width && height === image_height) return undefined;
  const side = TILE_MARGIN * Math.max(width, height);
  return { x: tile.left + width / 2, y: tile.top + height / 2, side, key: `${id} ${fits}` };
}

export function UnitView(props: Props) {
  const { editor, undo, audit, unit, unsent, next, progress, onStep, onFinished } = props;
  const [position, of] = progress;
  const marking = useMarks(editor, audit.id, unit, unsent);
  const look = useLook();
  const [tool, choose] = useState<Tool>("select");
  const tools = { offered: ["circle"] as Tool[], tool, choose };
  const zones = useZones(audit.volume_id);
  const view = useRef<ViewControl>(null);
  const [fits, setFits] = useState(0);
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    focusSurface();
    const timer = setInterval(() => setSeen(!!view.current?.isDrawn()), FIRST_LOOK_MS);
    return () => clearInterval(timer);
  }, []);
  const focus = focusOn(unit, fits);
  const hasLabels = useReviewTree().offered.length > 0;
  const unlabelled = hasLabels ? marking.marks.filter(({ label_id }) => !label_id).length : 0;
  const mayGoOn = isSeen && !marking.isFinishing;

  async function goOn() {
    if (!mayGoOn) return;
    if (!unit.is_done) return marking.finish().then(onFinished);
    const unmarked = marking.unmarked.length;
    const isDoubtful = unmarked >= MANY_UNMARKED && unmarked > marking.marks.length;
    if (!isDoubtful || (await confirmUnmarked(unmarked))) onStep(1);
  }
  async function exclude() {
    await saved();
    await changeFrames(audit.volume_id, [unit.image_id], { unusable: true });
    recordFinal(audit.volume_id, "the exclusion of an image", "Include it under Images › Table.");
    await queryClient.invalidateQueries({ queryKey: sampleQuery(audit.id).queryKey });
  }
  const fit = () => (focus ? setFits(fits + 1) : view.current?.fit());
  const moving: Shortcut[] = [
    undoShortcut(undo),
    ...stepShortcuts("Next", onStep).slice(0, unit.is_done ? 2 : 1),
    ...zoomShortcuts(view),
    { keys: ["f"], shown: "F", label: "Fit", run: fit },
    useBoost(),
  ];
  const labelId = marking.selected?.label_id;
  const relabelling = useRelabelling(marking.selected && (labelId ? [labelId] : []), marking.label);
  const whenSelected: Shortcut[] = [
    ...relabelling,
    { keys: ["x", "Delete", "Backspace"], shown: "X", label: "Remove", run: marking.remove },
    { keys: ["Escape"], shown: "Esc", label: "Let go", run: () => marking.select(undefined) },
  ];
  const editing = [
    arrows("Pan, or drag", (dx, dy) => view.current?.pan(dx * PAN_PX, dy * PAN_PX)),
    ...(marking.selected === undefined ? [] : whenSelected),
  ];
  const leaving = tool === "select" ? [] : [{ keys: ["Escape"], run: () => choose("select") }];
  useShortcuts([
    ...moving,
    ...editing,
    { keys: ["Enter"], run: goOn },
    ...toolShortcuts(tools),
    ...leaving,
  ]);

  return (
    <main className={cx(ui.workbench, styles.audit)}>
      <header>
        <h1 className={ui.clipped}>{unit.filename}</h1>
        <ToolBar {...tools} />
        <span>{counted(marking.marks.length, "mark")}</span>
        <span className={ui.muted}>
          Audit: {unitNoun(audit)} {number(position)} of {number(of)}
        </span>
      </header>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1}>
        <Viewport
          frame={unit}
          focus={focus}
          upcoming={next ? [{ frame: next, focus: focusOn(next) }] : []}
          look={look}
          control={view}
        >
          {(scale) => (
            <>
              <ZoneLayer frame={unit} zones={zones} scale={scale} drawing={false} />
              <MarkLayer {...{ unit, marking, scale }} drawsCircles={tool === "circle"} />
            </>
          )}
        </Viewport>
        <ToolHint text={TOOLS[tool].hint} />
      </div>
      <footer>
        <ShortcutButtons shortcuts={moving} />
        <LookControl />
        <span className={ui.spacer} />
        <button
          type="button"
          className={ui.primary}
          disabled={!mayGoOn}
          onClick={goOn}
          {...keepFocus}
        >
          <kbd>Enter</kbd>
          {unit.is_done ? "Go on" : "Done"}
        </button>
      </footer>
      <aside>
        <output className={unit.is_done ? cx(ui.advice, ui.ready) : ui.advice}>
          {adviceOn(unit, marking.unmarked.length, !!focus)}
        </output>
        {unit.owned_outline && (
          <p className={ui.muted}>
            The dimmed part counts in other images, or not at all, so you need not search it. If an
            animal lies on the border, mark it.
            {marking.unmarked.length > 0 &&
              " A dashed circle may come from another image, which shows that animal more clearly."}
          </p>
        )}
        {zones.zones.length > 0 && (
          <p className={ui.muted}>Hatched zones are excluded. Marks in them do not count.</p>
        )}
        <LabelPanel volumeId={audit.volume_id} blind />
        {unlabelled > 0 && (
          <p className={ui.warning}>
            ⚠ {counted(unlabelled, "mark")} without a label will count for no label’s total.
          </p>
        )}
        <ShortcutList title="Marks" shortcuts={editing} />
        <p className={ui.muted}>Click a mark to select it. Its handles move and resize it.</p>
        <DialogButton
          text="Exclude as unusable"
          title="Exclude this image?"
          action="Exclude the image"
          send={exclude}
        >
          <p>
            The whole image leaves the counts, the area and training, and another takes its place in
            the sample. Images that overlap it take over its seabed. You can include it again under
            Images, in the table.
          </p>
          <p>
            Do this where the seabed cannot be seen. Excluding images that are merely crowded or
            hard biases the totals.
          </p>
        </DialogButton>
      </aside>
    </main>
  );
}

function confirmUnmarked(count: number): Promise<boolean> {
  return ask({
    title: "Are most of these annotations wrong?",
    text: `${counted(count, "annotation")} here have no mark. If you go on, they count as wrong, which lowers the totals. Otherwise cancel, and click the dashed circles that are right.`,
    action: "They are wrong",
  });
}

function adviceOn({ is_done, owned_outline }: Unit, unmarked: number, isTile: boolean): string {
  if (!is_done) {
    const inTile = isTile ? " whose centre is in the outlined tile" : "";
    const where = owned_outline ? " whose centre is in the bright part" : inTile;
    return `Mark every animal${where}: click it, or draw its size with the Circle tool. Mark burrows and other things too, if you count them.`;
  }
  return unmarked
    ? `Found earlier, but not marked now: ${number(unmarked)}, dashed. Click any that you overlooked, and leave those that are wrong.`
    : "All that was found here earlier has a mark.";
}
