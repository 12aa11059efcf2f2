import { type ReactNode, useEffect, useRef, useState } from "react";
import { useNavigate } from "react-router";
import type { Job, Stage } from "../api/client";
import { can } from "../api/session";
import { LabelPanel } from "../labels/LabelPanel";
import { useLabelNames } from "../labels/labels";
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
} from "../ui/keys";
import { notify } from "../ui/notices";
import { useBoost } from "../ui/preferences";
import { Pending } from "../ui/states";
import { useSize } from "../ui/useSize";
import { type Region, useRegions } from "../verdicts/regions";
import { imageLink } from "../viewer/ImagePage";
import { GAP, layout } from "./layout";
import { Peek } from "./Peek";
import { ProgressPanel } from "./ProgressPanel";
import type { Source } from "./sources";
import { Tile } from "./Tile";
import { useAnswers } from "./useAnswers";
import { usePages } from "./usePages";
import { usePointer } from "./usePointer";

// A second Enter this soon was not meant for the new page.
const DOUBLE_TAP_MS = 300;

type Props = {
  job: Job;
  /** Null for the volume's annotations. */
  stage: Stage | null;
  source: Source;
  isQueue: boolean;
  pageSize: number;
  onLike: (region: Region) => void;
  /** Shown after the last page. */
  end: ReactNode;
};

export function Grid({ job, stage, source, isQueue, pageSize, onLike, end }: Props) {
  const navigate = useNavigate();
  const boost = useBoost();
  const names = useLabelNames();
  const { index, setIndex, page, patches, ended, pending } = usePages(source, boost.on);
  // What has not been drawn cannot be answered.
  const regions = useRegions(page && patches ? page.refs : []);
  const answering = can("annotator");
  // Outside the queue, what others have answered is shown as a result, not asked about.
  const open = regions.filter(
    ({ own, status }, at) =>
      answering && !own && patches?.[at] && (isQueue || status === "unreviewed"),
  );
  const drawnAt = useRef<number[]>([]);
  if (regions.length) drawnAt.current[index] ??= performance.now();
  const answers = useAnswers(job.id, index, open.length > 0);
  const [measure, size] = useSize();
  const { columns, side } = layout(pageSize, size ?? { width: 0, height: 0 });
  // It shows only once an arrow has been pressed, so that number keys never hit a patch unseen.
  const [cursor, setCursor] = useState<number>();
  const [peeked, setPeeked] = useState<number>();
  const pointer = usePointer((indices, isRange) => {
    if (peeked !== undefined) return;
    const chosen = indices.flatMap((at) => regions[at] ?? []);
    setCursor(undefined);
    isRange ? answers.acceptAll(chosen) : answers.toggle(chosen);
  });

  useEffect(() => {
    if (page || ended) source.onShow?.(page);
  }, [source, page, ended]);
  useEffect(() => {
    const release = () => setPeeked(undefined);
    const onKeyUp = ({ key }: KeyboardEvent) => key.toLowerCase() === "v" && release();
    const controller = new AbortController();
    addEventListener("keyup", onKeyUp, controller);
    addEventListener("blur", release, controller);
    return () => controller.abort();
  }, []);

  function turnTo(next: number | undefined) {
    if (next === undefined || next < 0 || next === index) return;
    setIndex(next);
    setCursor(undefined);
    pointer.forget();
  }
  const onTarget = (act: (region: Region, at: number) => void) => () => {
    const at = peeked ?? cursor ?? pointer.hovered.current ?? -1;
    const region = regions[at];
    region ? act(region, at) : notify("Point at a patch first, or go to one with the arrows");
  };
  function move(dx: number, dy: number, accepting: boolean) {
    if (!regions.length) return;
    focusSurface();
    const to = cursor === undefined ? 0 : cursor + dx + dy * columns;
    const at = to in regions ? to : (cursor ?? 0);
    setCursor(at);
    if (peeked !== undefined) setPeeked(at);
    if (accepting) answers.acceptAll(regions.filter((_, n) => n === at || n === cursor));
  }

  // What a colleague has accepted stays so when it is left on the page.
  const rejectable = open.filter(({ status }) => status !== "accepted").length;
  const finish: Shortcut = {
    keys: ["Enter"],
    shown: "Enter",
    label: rejectable ? `Reject the other ${rejectable}, and go on` : "Go on",
    run() {
      const glanced = performance.now() - (drawnAt.current[index] ?? 0) > DOUBLE_TAP_MS;
      const seen = glanced || regions.some(({ own }) => own);
      if (!regions.length || !seen || peeked !== undefined) return;
      if (answering) answers.finish(open);
      turnTo(index + 1);
    },
  };
  const onPage: Shortcut[] = [
    undoShortcut(() => turnTo(answers.undo())),
    {
      keys: ["a"],
      shown: "A",
      label: "Accept the rest",
      run: () => answers.acceptAll(open),
      edits: true,
    },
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
  const onPatches: Shortcut[] = [
    arrows(answering ? "Move; Shift accepts" : "Move", move),
    ...editsAll([
      onPatch("Space", "Accept, or take back", (region) => answers.toggle([region])),
      onPatch("X", "Reject", (region) => answers.mark(region, "reject")),
      onPatch("U", "Unsure", (region) => answers.mark(region, "unsure")),
    ]),
    onPatch("V", "Hold to view large", (_, at) => setPeeked(at)),
    onPatch("M", "More like this", onLike),
    onPatch("I", "Open its image", (region) => navigate(imageLink(job.id, region))),
    { keys: ["Escape"], run: () => setCursor(undefined) },
  ];
  useShortcuts([finish, ...onPage, ...onPatches]);

  const peekedRegion = regions[peeked ?? -1];
  return (
    <>
      <div className="canvas" ref={measure}>
        <div
          className={stage ? "surface grid" : "surface grid quiet"}
          role="listbox"
          aria-label={`Patches, page ${index + 1}`}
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
              names={names}
              unusual={page?.unusualIds?.includes(region.id) ?? false}
              atCursor={at === cursor}
              inStroke={pointer.stroke.includes(at)}
            />
          ))}
        </div>
        {!regions.length && (ended ? end : <Pending query={pending} what="the next patches" />)}
        {peekedRegion && <Peek region={peekedRegion} picture={patches?.[peeked ?? -1]} />}
      </div>
      <footer>
        {onPage.map((shortcut) => (
          <ShortcutButton key={shortcut.shown} shortcut={shortcut} />
        ))}
        <span className="spacer" />
        {!ended && <span className="muted">Page {index + 1}</span>}
        {regions.length > 0 && <ShortcutButton shortcut={finish} primary />}
      </footer>
      <aside>
        <LabelPanel
          volumeId={job.volume_id}
          defaultName={stage === 4 ? "As predicted" : undefined}
          onPick={(labelId) => {
            const region = regions[peeked ?? cursor ?? -1];
            if (region) answers.label(region, labelId);
          }}
        />
        {stage && answering && <ProgressPanel job={job} stage={stage} />}
        <ShortcutList title="On a patch" shortcuts={onPatches} />
      </aside>
    </>
  );
}
