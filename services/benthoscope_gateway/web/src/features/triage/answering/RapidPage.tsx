import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { Link, Navigate } from "react-router";
import { counted } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import {
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
  ShortcutList,
  useShortcuts,
} from "../../../lib/ui/keys";
import { useBoost, usePreferences } from "../../../lib/ui/preferences";
import { Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { choiceName, suitsRapidView, titleOf } from "../choices";
import { Picture } from "../items/Picture";
import { picturesQuery } from "../items/pictures";
import type { Triage } from "../queries";
import { useTriage } from "../TriageFrame";
import answeringStyles from "./answering.module.css";
import styles from "./RapidPage.module.css";
import { NothingToAnswer, SessionStatus } from "./SessionStatus";
import { useTriageSession } from "./session";
import { type Slide, useBlock } from "./useBlock";

const PACES = [1, 1.5, 2, 3, 4, 5, 6, 8];
const REACTIONS_MS = [200, 250, 300, 350, 400, 450, 500, 550, 600, 700, 800, 1000];
const BLOCK_S = 12;

/** Returns how many pictures a block has. It must end well before its lease does. */
function blockSize({ lease_s }: Triage): number {
  const seconds = Math.min(BLOCK_S, lease_s / 2);
  return Math.ceil(seconds * usePreferences.getState().picturesPerSecond);
}

export function RapidPage() {
  const triage = useTriage();
  return suitsRapidView(triage) ? (
    <RapidView triage={triage} />
  ) : (
    <Navigate to="../careful" replace />
  );
}

function RapidView({ triage }: { triage: Triage }) {
  const view = useTriageSession(triage.id, "rapid", () => blockSize(triage));
  const { unanswered } = view;
  const block = useBlock(view.session);
  const { phase, slide, marked } = block;
  const boost = useBoost();
  useQuery({ ...picturesQuery(unanswered, boost.on), enabled: unanswered.length > 0 });
  useEffect(focusSurface, []);

  const sought = choiceName(triage, 1);
  const start: Shortcut = {
    keys: ["Enter"],
    shown: "Enter",
    label: `Show ${counted(unanswered.length, "picture")}`,
    run() {
      focusSurface();
      if (unanswered.length) void block.start();
    },
  };
  const playing: Shortcut[] = [
    { keys: ["Space"], shown: "Space", label: "There", run: block.press },
    { keys: ["Escape"], shown: "Esc", label: "Pause", run: block.pause },
  ];
  useShortcuts([start, ...playing, boost]);

  return (
    <main className={cx(ui.workbench, answeringStyles.answering)}>
      <header>
        <h1 className={ui.clipped}>Press Space for “{sought}”</h1>
        <Timing />
        <Link to="..">{titleOf(triage)}</Link>
      </header>
      <div
        className={cx(ui.canvas, ui.surface, styles.rapid, !!triage.job_id && styles.regions)}
        tabIndex={-1}
        data-phase={phase}
      >
        {slide && <Picture {...slide} />}
        {!slide && phase !== "resting" && (
          <p className={styles.fixation}>{phase === "loading" ? "…" : "+"}</p>
        )}
        {phase === "resting" && !unanswered.length && <NothingToAnswer view={view} />}
        {phase === "resting" && unanswered.length > 0 && (
          <Placeholder title={marked ? "Go on when you are ready" : "One picture after another"}>
            <p>
              Press Space as soon as the answer is “{sought}”. By then the next may be showing: your
              reaction time is allowed for.
            </p>
            <p className={ui.warning}>
              ⚠ The pictures flash. If you are sensitive to that,{" "}
              <Link to="../careful">answer carefully</Link> instead.
            </p>
            <ShortcutButton shortcut={start} primary />
          </Placeholder>
        )}
      </div>
      <footer>
        <ShortcutButtons shortcuts={playing} />
        {phase === "playing" && <span className={ui.muted}>Pressed: {block.presses}</span>}
      </footer>
      <aside>
        <SessionStatus view={view} />
        <ShortcutList title="Keys" shortcuts={[boost]} />
        {phase === "resting" && !!marked?.length && <Marked slides={marked} />}
      </aside>
    </main>
  );
}

function Timing() {
  const { picturesPerSecond, reactionMs } = usePreferences();
  return (
    <>
      <Select
        label="Pace"
        value={picturesPerSecond}
        options={PACES.map((pace) => [pace, `${pace} a second`])}
        onChange={(pace) => usePreferences.setState({ picturesPerSecond: Number(pace) })}
      />
      <Select
        label="Reaction time"
        value={reactionMs}
        options={REACTIONS_MS.map((ms) => [ms, `${ms} ms`])}
        onChange={(ms) => usePreferences.setState({ reactionMs: Number(ms) })}
      />
    </>
  );
}

/** Shows the pictures that the presses marked, so that the user can check her reaction time. */
function Marked({ slides }: { slides: Slide[] }) {
  return (
    <section>
      <h2>What your presses marked</h2>
      <div className={styles.marked}>
        {slides.map((slide) => (
          <Picture key={slide.item.id} {...slide} longSidePx={200} />
        ))}
      </div>
      <p className={ui.advice}>
        If these came just before those that you meant, shorten the reaction time. If just after,
        lengthen it.
      </p>
    </section>
  );
}
