import { useQueries } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { Link } from "react-router";
import {
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutButtons,
  ShortcutList,
  undoShortcut,
  useShortcuts,
} from "../../../lib/ui/keys";
import { notify } from "../../../lib/ui/notices";
import { useBoost, useSwitch } from "../../../lib/ui/preferences";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { type ViewControl, zoomShortcuts } from "../../annotations/viewer/Viewport";
import { choiceName, choiceShortcuts, titleOf } from "../choices";
import { CloseLook } from "../items/CloseLook";
import { picturesQuery } from "../items/pictures";
import { useTriage } from "../TriageFrame";
import answeringStyles from "./answering.module.css";
import { NothingToAnswer, SessionStatus } from "./SessionStatus";
import { useTriageSession } from "./session";

// The last one answered, the one on screen, and the next.
const HELD = 3;
const TAKE_BACK_MS = 2500;

/** Asks about one item at a time, at the user's own pace. */
export function CarefulPage() {
  const triage = useTriage();
  const view = useTriageSession(triage.id, "careful", () => HELD);
  const { session, unanswered, undoable: last } = view;
  const [item, next] = unanswered;
  const boost = useBoost();
  const context = useSwitch("context", "V", "Show its surroundings");
  const control = useRef<ViewControl>(null);
  const isOfRegions = triage.subject !== "images";
  const [picture] = useQueries({
    queries: isOfRegions ? unanswered.map((each) => picturesQuery([each], boost.on)) : [],
  });
  const pieces = picture?.data?.[0];
  const shownId = pieces || !isOfRegions ? item?.id : undefined;

  // Holding an answer back must not let a short lease run out.
  const undoMs = Math.min(TAKE_BACK_MS, 250 * triage.lease_s);
  const shownAt = useRef(0);
  useEffect(() => {
    if (shownId) shownAt.current = performance.now();
  }, [shownId]);
  useEffect(focusSurface, []);
  useEffect(() => {
    if (!last) return;
    const timer = setTimeout(() => session.confirm(), undoMs);
    return () => clearTimeout(timer);
  }, [session, last, undoMs]);

  function answer(choice: number | null) {
    const isSeen = isOfRegions ? pieces?.length : control.current?.isDrawn();
    if (!shownId || session.unanswered[0]?.id !== shownId || (choice !== null && !isSeen)) return;
    const seconds = (performance.now() - shownAt.current) / 1000;
    session.answerUndoably({ item_id: shownId, choice, seconds }, undoMs);
  }
  const answers: Shortcut[] = [
    ...choiceShortcuts(triage, answer),
    { keys: ["u"], shown: "U", label: "Cannot tell", run: () => answer(null) },
  ];
  const undo = undoShortcut(
    () => session.undo() || notify("An answer is final once it has been sent"),
  );
  const looking = [...(isOfRegions ? [context] : []), boost, ...zoomShortcuts(control)];
  useShortcuts([...answers, undo, ...looking]);

  return (
    <main className={cx(ui.workbench, answeringStyles.answering)}>
      <header>
        <h1 className={ui.clipped}>What is in the {isOfRegions ? "ring" : "image"}?</h1>
        {last && (
          <output className={cx(ui.muted, ui.clipped)}>
            You said: {choiceName(triage, last.choice)}
          </output>
        )}
        {last && <ShortcutButton shortcut={undo} />}
        <Link to="..">{titleOf(triage)}</Link>
      </header>
      <div className={cx(ui.canvas, ui.surface)} tabIndex={-1}>
        {!item && <NothingToAnswer view={view} />}
        {item && !shownId && picture && <Pending query={picture} what="the picture" />}
        {item && shownId && (
          <CloseLook {...{ item, pieces, next, control }} withContext={context.on} />
        )}
      </div>
      <footer>
        <ShortcutButtons shortcuts={answers} />
      </footer>
      <aside>
        <SessionStatus view={view} />
        <ShortcutList
          title="Keys"
          shortcuts={[{ ...undo, label: "Take back a slip at once" }, ...looking]}
        />
      </aside>
    </main>
  );
}
