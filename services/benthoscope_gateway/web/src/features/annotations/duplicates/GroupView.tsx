import { useEffect, useRef, useState } from "react";
import type { Schemas } from "../../../lib/api/client";
import { counted } from "../../../lib/ui/format";
import {
  editsAll,
  focusSurface,
  keepFocus,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
  ShortcutList,
  useShortcuts,
} from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { cx, ui } from "../../../lib/ui/styles";
import labelPanelStyles from "../../labels/LabelPanel.module.css";
import { useReviewTree } from "../../labels/levels";
import { Ring } from "../viewer/regions/Ring";
import { around, type ViewControl, Viewport, zoomShortcuts } from "../viewer/Viewport";
import type { Call, State } from "./queries";

type Region = Schemas["Region"];

/** What to send, what takes it back, and the regions that it merges into another. */
export type Decision = { calls: Call[]; undo: Call[]; merged: number[]; words: string };

const RADII_SHOWN = 6;
const NUMBER_KEYS = [..."123456789"];

/** Those that she has left out of a merge are other animals, which is remembered too. */
function merging(state: State, ids: number[], leftOut: number[]): Decision {
  const others = leftOut.map((id) => [...ids.slice(0, 1), id]);
  const all = [...ids, ...leftOut];
  return {
    calls: [["merge", ids], ...others.map((pair): Call => ["keep-apart", pair])],
    undo: [[state === "apart" ? "keep-apart" : "undo", all]],
    merged: ids.slice(1),
    words: `You have merged these ${ids.length} circles into one annotation.`,
  };
}

function parting(state: State, ids: number[]): Decision {
  return {
    calls: [["keep-apart", ids]],
    undo: [[state === "merged" ? "merge" : "undo", ids]],
    merged: [],
    words: `You have kept these ${ids.length} circles apart.`,
  };
}

type Props = {
  regions: [Region, ...Region[]];
  state: State;
  /** What she has decided about it on this visit. */
  decided?: Decision;
  decide: (decision: Decision) => void;
  moving: Shortcut[];
  position: string;
};

/** Shows circles that lie on one spot, for the user to merge or keep apart. */
export function GroupView({ regions, state, decided, decide, moving, position }: Props) {
  const tree = useReviewTree();
  const view = useRef<ViewControl>(null);
  const [leftOut, setLeftOut] = useState<number[]>([]);
  const [turn, setTurn] = useState(0);
  useEffect(focusSurface, []);
  const [first] = regions;
  const ids = regions.map(({ id }) => id);
  const chosen = ids.filter((id) => !leftOut.includes(id));
  const keptId = chosen[turn % chosen.length];
  const keptFirst = chosen.toSorted((a, b) => Number(b === keptId) - Number(a === keptId));
  const toggle = (id: number) =>
    setLeftOut(leftOut.includes(id) ? leftOut.filter((other) => other !== id) : [...leftOut, id]);

  function once(decision: Decision) {
    if (decided) notify("You have decided on these circles. Press Z to take that back");
    else if (view.current?.isDrawn()) decide(decision);
  }
  const merge: Shortcut = {
    keys: ["m"],
    shown: "M",
    label: `One animal: merge ${counted(chosen.length, "circle")}`,
    run: () =>
      chosen.length > 1
        ? once(merging(state, keptFirst, leftOut))
        : notify("A merge needs at least two circles"),
  };
  const keepApart: Shortcut = {
    keys: ["k"],
    shown: "K",
    label: `${ids.length} animals: keep them apart`,
    run: () => once(parting(state, ids)),
  };
  const deciding = editsAll(
    { likely: [keepApart, merge], merged: [keepApart], apart: [merge] }[state],
  );
  const choosing: Shortcut[] = [
    { keys: ["o"], shown: "O", label: "Keep another circle", run: () => setTurn(turn + 1) },
    ...ids.slice(0, NUMBER_KEYS.length).map((id, at) => ({
      keys: NUMBER_KEYS.slice(at, at + 1),
      shown: at ? undefined : "1 2 …",
      label: "Leave it out of the merge",
      keyOnly: true,
      run: () => toggle(id),
    })),
  ];
  const tools = [...(state === "merged" ? [] : editsAll(choosing)), ...zoomShortcuts(view)];
  useShortcuts([...deciding, ...moving, ...tools]);

  function roleOf(id: number): string {
    if (leftOut.includes(id)) return "another animal";
    return id === keptId ? "is kept" : "is merged";
  }
  const largest = Math.max(...regions.map(({ r }) => r));
  const others = first.annotations.filter(({ region_id }) => !ids.includes(region_id));
  return (
    <>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1}>
        <Viewport
          frame={first}
          focus={around({ ...first, r: largest, ref: String(first.id) }, RADII_SHOWN)}
          control={view}
        >
          {(scale) => (
            <>
              {others.map((other) => (
                <Ring
                  key={other.region_id}
                  region={{ ...other, outline: null, status: "unreviewed" }}
                  scale={scale}
                  caption="✓"
                />
              ))}
              {regions.map((region, at) => (
                <Ring
                  key={region.id}
                  region={{
                    ...region,
                    status: leftOut.includes(region.id) ? "unreviewed" : "accepted",
                  }}
                  scale={scale}
                  selected={region.id === keptId}
                  caption={String(at + 1)}
                />
              ))}
            </>
          )}
        </Viewport>
      </div>
      <footer>
        <ShortcutButtons shortcuts={moving} />
        <span className={ui.spacer} />
        <span className={ui.muted}>{position}</span>
        {deciding.map((shortcut) => (
          <ShortcutButton
            key={shortcut.shown}
            shortcut={shortcut}
            primary={shortcut.shown === "M"}
          />
        ))}
      </footer>
      <aside>
        <section className={labelPanelStyles.labels} aria-label="The circles">
          <h2 className={ui.clipped}>{first.filename}</h2>
          {regions.map(({ id, label_ids }, at) => (
            <button
              key={id}
              type="button"
              disabled={state === "merged"}
              aria-pressed={id === keptId}
              onClick={() => toggle(id)}
              {...keepFocus}
            >
              <span className={ui.clipped}>
                {at + 1}. {tree.caption(label_ids) || "No label"}
              </span>
              <span className={labelPanelStyles.count}>{roleOf(id)}</span>
            </button>
          ))}
          <p className={decided ? cx(ui.advice, ui.ready) : ui.advice}>
            {decided?.words ??
              "A merged animal counts once. It has the kept circle, and the labels of all."}
          </p>
        </section>
        <ShortcutList title="The circles" shortcuts={tools} />
      </aside>
    </>
  );
}
