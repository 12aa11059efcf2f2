import { type ReactNode, useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import {
  arrows,
  editsAll,
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutList,
  stepShortcuts,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { useBoost } from "../../../lib/ui/preferences";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useSize } from "../../../lib/ui/useSize";
import { type Ref, type Region, useRegions } from "../../annotations/regions";
import type { Tree } from "../../labels/tree";
import { TRACK_KEYS, useTrackTools } from "../../video/tracks/useTrackTools";
import { imageLink } from "../../volumes/images/ImagePage";
import { withCurrentAnnotations } from "../nearby";
import { asOnPage } from "../secondLooks";
import type { Source } from "../sources";
import { CHOICE_HEIGHT } from "./Choices";
import { choiceKeys } from "./choiceKeys";
import { DescribeDialog } from "./DescribeDialog";
import styles from "./Grid.module.css";
import { GAP, layout } from "./layout";
import { Peek } from "./Peek";
import type { ChosenKey, ReviewMode } from "./reviewMode";
import { Tile } from "./Tile";
import { type GridActions, useGridActions } from "./useGridActions";
import { usePages } from "./usePages";
import { usePointer } from "./usePointer";
import { useSelection } from "./useSelection";
import { useStarring } from "./useStarring";

// A second Enter this soon was not meant for the new page.
const DOUBLE_TAP_MS = 300;

type Props = {
  source: Source;
  mode: (actions: GridActions) => ReviewMode;
  tree: Tree;
  pageSize: number;
  /** For regions that are nearly all accepted. */
  quiet: boolean;
  onLike?: (region: Region) => void;
  /** Draws the shapes boldly and shows no suggestions, where shapes are what she judges. */
  showsShapes?: boolean;
  /** Beside the grid. */
  panel: (hasSuggestions: boolean) => ReactNode;
  /** Shown after the last page. */
  end: ReactNode;
  /** Told of each turn of the page, and whether Enter made it. */
  onTurn?: (isAnswered: boolean) => void;
  /** Shown in place of the page, which takes no answers meanwhile. */
  interlude?: ReactNode;
};

export function Grid(props: Props) {
  const { source, mode: modeFor, tree, pageSize, quiet, showsShapes, onLike, panel, end } = props;
  const { onTurn, interlude } = props;
  const navigate = useNavigate();
  const boost = useBoost();
  const { path } = useWorkspace();
  const { index, setIndex, page, visitedRefs, patches, squares, suggestions, ended, pending } =
    usePages(source, boost.on, tree.level, !showsShapes);
  // What has not been drawn cannot be answered.
  const onThisPage = useRegions(page && patches && !interlude ? page.refs : []).map((region) =>
    asOnPage(region, page?.secondLookIds),
  );
  const imageIds = new Set(onThisPage.map(({ image_id }) => image_id));
  const visited = useRegions([...new Set(visitedRefs)]).filter(({ image_id }) =>
    imageIds.has(image_id),
  );
  const regions = onThisPage.map((region, at) => {
    const patch = squares?.[at] ?? region.patch;
    return withCurrentAnnotations(patch === region.patch ? region : { ...region, patch }, visited);
  });
  const answering = can("annotator");
  const actions = useGridActions(
    regions.filter((_, at) => patches?.[at]),
    suggestions,
    tree,
    index,
  );
  const mode = modeFor(actions);
  const drawnAt = useRef<number[]>([]);
  if (regions.length) drawnAt.current[index] ??= performance.now();
  const [measure, size] = useSize();
  const { rows, ancestor } = choiceKeys(suggestions, mode);
  const below = rows.length * CHOICE_HEIGHT;
  const { columns, side } = layout(pageSize, size ?? { width: 0, height: 0 }, below);
  // It shows only once an arrow has been pressed, so that number keys never hit a patch unseen.
  const [cursor, setCursor] = useState<number>();
  const [peeked, setPeeked] = useState<number>();
  const [describedRefs, setDescribed] = useState<Ref[]>([]);
  const described = useRegions(describedRefs);
  const selection = useSelection();
  // It goes by places, which hold other patches once the page has been fetched anew.
  useEffect(() => selection.clear(), [page]);
  const { starred, starKey } = useStarring(actions.editor, index);
  const track = useTrackTools();
  const pointer = usePointer(
    (indices, isRange) => {
      if (peeked !== undefined) return;
      const chosen = indices.flatMap((at) => regions[at] ?? []);
      setCursor(undefined);
      if (mode.selects) return isRange ? selection.add(indices) : selection.toggle(indices);
      selection.clear();
      isRange ? mode.acceptAll(chosen) : mode.toggle(chosen);
    },
    (at, labelId) => {
      if (peeked !== undefined || !regions[at]) return;
      setCursor(undefined);
      mode.choose?.(regions[at], labelId);
    },
  );

  useEffect(() => {
    if (page || ended) source.onShow?.(page);
  });
  useEffect(() => {
    const release = () => setPeeked(undefined);
    const onKeyUp = ({ key }: KeyboardEvent) => key.toLowerCase() === "v" && release();
    const controller = new AbortController();
    addEventListener("keyup", onKeyUp, controller);
    addEventListener("blur", release, controller);
    return () => controller.abort();
  }, []);

  const earlierPages = source.before?.count ?? 0;
  const pageNumber = earlierPages + index + 1;
  function turnTo(next: number | undefined, isAnswered = false) {
    if (next === undefined || next === index) return;
    if (next < 0) return void (earlierPages && source.before?.turnBack());
    selection.clear();
    setIndex(next);
    setCursor(undefined);
    pointer.forget();
    onTurn?.(isAnswered);
  }
  const onTarget = (act: (region: Region, at: number) => void) => () => {
    const at = peeked ?? cursor ?? pointer.hovered.current ?? -1;
    const region = regions[at];
    region ? act(region, at) : notify("Point at a patch first, or go to one with the arrows.");
  };
  function move(dx: number, dy: number, withShift: boolean) {
    if (!regions.length) return;
    focusSurface();
    const to = cursor === undefined ? 0 : cursor + dx + dy * columns;
    const at = to in regions ? to : (cursor ?? 0);
    setCursor(at);
    if (peeked !== undefined) setPeeked(at);
    if (withShift && mode.selects) selection.add([cursor ?? at, at]);
    else if (withShift) mode.acceptAll(regions.filter((_, n) => n === at || n === cursor));
  }

  const finish: Shortcut = {
    keys: ["Enter"],
    shown: "Enter",
    label: mode.finish.label,
    run() {
      const glanced = performance.now() - (drawnAt.current[index] ?? 0) > DOUBLE_TAP_MS;
      const seen = glanced || regions.some(actions.isChanged);
      if (!regions.length || !seen || peeked !== undefined) return;
      if (answering) mode.finish.run();
      turnTo(index + 1, true);
    },
  };
  const undo = undoShortcut(() => turnTo(actions.undo()));
  const onPage: Shortcut[] = [
    undo,
    ...editsAll(mode.onPage),
    ...stepShortcuts(answering ? "Skip" : "Next", (by) => (page || by < 0) && turnTo(index + by)),
    boost,
  ];
  const onPatch = (key: string, label: string, act: Parameters<typeof onTarget>[0]) => ({
    keys: [key],
    shown: key,
    label,
    run: onTarget(act),
    keyOnly: true,
  });
  const choosing: Shortcut[] = rows.map((row, at) => ({
    ...onPatch(...row),
    shown: at ? undefined : rows.map(([key]) => key).join(" "),
  }));
  // The large view hides the selection, so there a key acts on the patch that is shown.
  const selected =
    peeked === undefined ? selection.selected.flatMap((at) => regions[at] ?? []) : [];
  const chosenKeys: ChosenKey[] = [
    ...(mode.onChosen ?? []),
    {
      key: "G",
      label: "Tags and note",
      run: (chosen) => setDescribed(chosen.map(({ ref }) => ref)),
    },
    starKey,
  ];
  const onChosen = ({ key, label, run }: ChosenKey): Shortcut => ({
    ...onPatch(key, label, (region) => run([region])),
    edits: true,
    ...(selected.length > 0 && {
      run() {
        run(selected);
        selection.clear();
      },
    }),
  });
  const hasTracks = track.hasVideo || regions.some(({ track_length }) => track_length > 1);
  const onTrack = (key: keyof typeof TRACK_KEYS, isListed: boolean, act: (at: Region) => void) => ({
    ...TRACK_KEYS[key],
    ...(!isListed && { shown: undefined }),
    run: onTarget(act),
    keyOnly: true,
  });
  const onShift = mode.selects ? "selects" : (mode.onShift ?? "accepts");
  const onPatches: Shortcut[] = [
    arrows(answering ? `Move; Shift ${onShift}` : "Move", move),
    ...editsAll([...choosing, ...[...ancestor, ...mode.onPatch].map((key) => onPatch(...key))]),
    ...chosenKeys.map(onChosen),
    onPatch("V", "Hold to view large", (_, at) => setPeeked(at)),
    onTrack("play", track.hasVideo, (region) => track.play(region, region)),
    onTrack("sightings", hasTracks, track.showSightings),
    onTrack("join", hasTracks, track.join),
    ...(onLike ? [onPatch("M", "More like this", onLike)] : []),
    onPatch("I", "Open its image", (region) => navigate(imageLink(path, region))),
    {
      keys: ["Escape"],
      run() {
        setCursor(undefined);
        selection.clear();
      },
    },
  ];
  useShortcuts(interlude ? [undo] : [finish, ...onPage, ...onPatches]);

  const unselect = { keys: [], shown: "Esc", label: "Unselect", run: selection.clear };
  const buttons = selected.length
    ? [unselect, ...chosenKeys.filter(({ keyOnly }) => !keyOnly).map(onChosen)]
    : (interlude ? [undo] : onPage).filter(({ keyOnly }) => !keyOnly);
  const peekedRegion = regions[peeked ?? -1];
  return (
    <>
      <div className={ui.canvas} ref={measure}>
        <div
          className={cx(
            ui.surface,
            styles.grid,
            quiet && styles.quiet,
            showsShapes && styles.shapes,
            !!below && styles.suggesting,
          )}
          role="listbox"
          aria-label={`Patches, page ${pageNumber}`}
          aria-multiselectable
          aria-activedescendant={cursor === undefined ? undefined : `tile-${cursor}`}
          tabIndex={0}
          style={{ gap: GAP, gridTemplateColumns: `repeat(${columns}, ${side}px)` }}
          {...pointer.handlers}
        >
          {regions.map((region, at) => (
            <Tile
              key={at}
              index={at}
              region={region}
              picture={patches?.[at]}
              suggestion={actions.suggestionFor(region)}
              tree={tree}
              flag={page?.unusualIds?.includes(region.id) ? "unusual" : mode.flagOf?.(region)}
              changed={actions.isChanged(region)}
              isSelected={selection.selected.includes(at)}
              isDimmed={mode.dims?.(region)}
              isStarred={starred.has(region.id)}
              atCursor={at === cursor}
              inStroke={pointer.stroke.includes(at)}
            />
          ))}
        </div>
        {interlude ||
          (!regions.length && (ended ? end : <Pending query={pending} what="the next patches" />))}
        {peekedRegion && <Peek region={peekedRegion} picture={patches?.[peeked ?? -1]} />}
      </div>
      {described.length > 0 && (
        <DescribeDialog
          editor={actions.editor}
          regions={described}
          position={index}
          onClose={() => setDescribed([])}
        />
      )}
      {track.dialog}
      <footer>
        {selected.length > 0 && <strong role="status">{selected.length} selected</strong>}
        {buttons.map((shortcut) => (
          <ShortcutButton key={shortcut.shown} shortcut={shortcut} />
        ))}
        <span className={ui.spacer} />
        {!ended && !interlude && <span className={ui.muted}>Page {pageNumber}</span>}
        {regions.length > 0 && <ShortcutButton shortcut={finish} primary />}
      </footer>
      <aside>
        {panel(actions.hasSuggestions)}
        <ShortcutList
          title="On a patch"
          shortcuts={[...onPatches, ...onPage.filter(({ keyOnly }) => keyOnly)]}
        />
      </aside>
    </>
  );
}
