/** The grid of patches, whatever they show: its layout, its gestures, its keys and its pages. */

import { type ComponentProps, type ReactNode, useEffect, useRef, useState } from "react";
import { can } from "../../../lib/api/session";
import {
  arrows,
  editsAll,
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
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
import type { Source } from "../sources";
import type { Suggested } from "../suggestions";
import { CHOICE_HEIGHT } from "./Choices";
import { choiceKeys } from "./choiceKeys";
import styles from "./Grid.module.css";
import { GAP, layout } from "./layout";
import type { ChosenKey, ReviewMode } from "./reviewMode";
import { usePointer } from "./usePointer";
import { useSelection } from "./useSelection";

/** A key that comes this soon after a new picture was not meant for it. */
export const DOUBLE_TAP_MS = 300;

export type TileState = {
  index: number;
  isSelected: boolean;
  atCursor: boolean;
  inStroke: boolean;
};

/** A key that acts on the patch that she points at. A viewer has it too. */
export type LookingKey<Item> = Pick<Shortcut, "keys" | "shown" | "label" | "edits"> & {
  act: (item: Item) => void;
};

export function lookingKey<Item>(key: string, label: string, act: (item: Item) => void) {
  return { keys: [key], shown: key, label, act } satisfies LookingKey<Item>;
}

type Props<Item, Page> = {
  source: Source<Page>;
  paging: {
    index: number;
    setIndex: (index: number) => void;
    page?: Page;
    ended: boolean;
    pending: ComponentProps<typeof Pending>["query"];
  };
  /** Those of the page, once they can be drawn. */
  items: Item[];
  mode: ReviewMode<Item>;
  pageSize: number;
  suggestionFor: (item: Item) => Suggested | undefined;
  /** Whether she has answered it in this grid. */
  isChanged: (item: Item) => boolean;
  /** Takes back a step, and returns its page if it was made here. */
  undo: () => number | undefined;
  looking: LookingKey<Item>[];
  className?: string;
  tile: (item: Item, state: TileState) => ReactNode;
  /** The large view. */
  peek: (item: Item, index: number) => ReactNode;
  /** Beside the grid. */
  panel: ReactNode;
  /** Shown after the last page. */
  end: ReactNode;
  /** Told of each turn of the page, and whether Enter made it. */
  onTurn?: (isAnswered: boolean) => void;
  /** Shown in place of the page, which takes no answers meanwhile. */
  interlude?: ReactNode;
};

export function TileGrid<Item, Page>(props: Props<Item, Page>) {
  const { source, items, mode, pageSize, onTurn, interlude } = props;
  const { index, setIndex, page, ended, pending } = props.paging;
  const boost = useBoost();
  const answering = can("annotator");
  const drawnAt = useRef<number[]>([]);
  if (items.length) drawnAt.current[index] ??= performance.now();
  const [measure, size] = useSize();
  const { rows, ancestor } = choiceKeys(items, props.suggestionFor, mode);
  const below = rows.length * CHOICE_HEIGHT;
  const { columns, side } = layout(pageSize, size ?? { width: 0, height: 0 }, below);
  // It shows only once an arrow has been pressed, so that number keys never hit a patch unseen.
  const [cursor, setCursor] = useState<number>();
  const [peeked, setPeeked] = useState<number>();
  const selection = useSelection();
  // It goes by places, which hold other patches once the page has been fetched anew.
  useEffect(() => selection.clear(), [page]);
  const itemsAt = (indices: number[]) => indices.flatMap((at) => items[at] ?? []) as Item[];
  const pointer = usePointer(
    (indices, isRange) => {
      if (peeked !== undefined) return;
      setCursor(undefined);
      if (mode.selects) return isRange ? selection.add(indices) : selection.toggle(indices);
      selection.clear();
      isRange ? mode.acceptAll(itemsAt(indices)) : mode.toggle(itemsAt(indices));
    },
    (at, labelId) => {
      if (peeked !== undefined || !items[at]) return;
      setCursor(undefined);
      mode.choose?.(items[at], labelId);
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
    // She may have had no more than a glimpse of it before she turned back.
    if (isAnswered) delete drawnAt.current[next];
    selection.clear();
    setIndex(next);
    setCursor(undefined);
    pointer.forget();
    onTurn?.(isAnswered);
  }
  const onTarget = (act: (item: Item, at: number) => void) => () => {
    const at = peeked ?? cursor ?? pointer.hovered.current ?? -1;
    const item = items[at];
    item ? act(item, at) : notify("Point at a patch first, or go to one with the arrows.");
  };
  function move(dx: number, dy: number, withShift: boolean) {
    if (!items.length) return;
    focusSurface();
    const to = cursor === undefined ? 0 : cursor + dx + dy * columns;
    const at = to in items ? to : (cursor ?? 0);
    setCursor(at);
    if (peeked !== undefined) setPeeked(at);
    if (withShift && mode.selects) selection.add([cursor ?? at, at]);
    else if (withShift) mode.acceptAll(items.filter((_, n) => n === at || n === cursor));
  }

  const finish: Shortcut = {
    keys: ["Enter"],
    shown: "Enter",
    label: mode.finish.label,
    run() {
      const glanced = performance.now() - (drawnAt.current[index] ?? 0) > DOUBLE_TAP_MS;
      const seen = glanced || items.some(props.isChanged);
      if (!items.length || !seen || peeked !== undefined) return;
      if (answering && mode.finish.obstacle) return notify(mode.finish.obstacle);
      if (answering) mode.finish.run();
      turnTo(index + 1, true);
    },
  };
  const undo = undoShortcut(() => turnTo(props.undo()));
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
  const selected = peeked === undefined ? itemsAt(selection.selected) : [];
  const chosenKeys = mode.onChosen ?? [];
  const onChosen = ({ key, label, run }: ChosenKey<Item>): Shortcut => ({
    ...onPatch(key, label, (item) => run([item])),
    edits: true,
    ...(selected.length > 0 && {
      run() {
        run(selected);
        selection.clear();
      },
    }),
  });
  const onShift = mode.selects ? "selects" : (mode.onShift ?? "accepts");
  const onPatches: Shortcut[] = [
    arrows(answering ? `Move; Shift ${onShift}` : "Move", move),
    ...editsAll([...choosing, ...[...ancestor, ...mode.onPatch].map((key) => onPatch(...key))]),
    ...chosenKeys.map(onChosen),
    onPatch("V", "Hold to view large", (_, at) => setPeeked(at)),
    ...props.looking.map(({ act, ...key }) => ({
      ...key,
      run: onTarget((item) => act(item)),
      keyOnly: true,
    })),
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
  return (
    <>
      <div className={ui.canvas} ref={measure}>
        <div
          className={cx(ui.surface, styles.grid, props.className, !!below && styles.suggesting)}
          role="listbox"
          aria-label={`Patches, page ${pageNumber}`}
          aria-multiselectable
          aria-activedescendant={cursor === undefined ? undefined : `tile-${cursor}`}
          tabIndex={0}
          style={{ gap: GAP, gridTemplateColumns: `repeat(${columns}, ${side}px)` }}
          {...pointer.handlers}
        >
          {items.map((item, at) =>
            props.tile(item, {
              index: at,
              isSelected: selection.selected.includes(at),
              atCursor: at === cursor,
              inStroke: pointer.stroke.includes(at),
            }),
          )}
        </div>
        {interlude ||
          (!items.length &&
            (ended ? props.end : <Pending query={pending} what="the next patches" />))}
        {peeked !== undefined && items[peeked] && props.peek(items[peeked], peeked)}
      </div>
      <footer>
        <div className={styles.actions}>
          {selected.length > 0 && <strong role="status">{selected.length} selected</strong>}
          <ShortcutButtons shortcuts={buttons} />
        </div>
        <div className={styles.turning}>
          {!ended && !interlude && <span className={ui.muted}>Page {pageNumber}</span>}
          {items.length > 0 && <ShortcutButton shortcut={finish} primary />}
        </div>
      </footer>
      <aside>
        {props.panel}
        <ShortcutList
          title="On a patch"
          shortcuts={[...onPatches, ...onPage.filter(({ keyOnly }) => keyOnly)]}
        />
      </aside>
    </>
  );
}
