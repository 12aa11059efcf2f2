import { useQuery } from "@tanstack/react-query";
import { Link, useLocation } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { counted, date, number } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { ActiveTasks } from "../tasks/useLongWork";
import { Discard, Export, Finish } from "./actions";
import { choiceName, choicesOf, suitsRapidView, titleOf } from "./choices";
import { Items } from "./items/Items";
import { Participants } from "./Participants";
import { type Triage, triageProgressQuery } from "./queries";
import { useTriage } from "./TriageFrame";
import styles from "./TriagePage.module.css";

const STATES = ["settled", "ruled", "disputed", "open"] as const;

export function TriagePage() {
  const triage = useTriage();
  const query = useQuery(triageProgressQuery(triage));
  // What the server said when the triage was started.
  const notes: string[] = useLocation().state?.notes ?? [];
  const progress = query.data;
  if (!progress) return <Pending query={query} what="the progress" />;
  const { finished_at } = triage;
  const isInCharge = can("admin") && !finished_at;
  const seesAnswers = can("admin") || !!finished_at;
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>{titleOf(triage)}</h1>
        {seesAnswers && <Export triage={triage} />}
        {isInCharge && <Discard triage={triage} />}
        {isInCharge && <Finish {...{ triage, progress }} />}
      </div>
      {notes.map((note) => (
        <p key={note} className={ui.warning} role="status">
          ⚠ {note}.
        </p>
      ))}
      {finished_at ? (
        <div className={cx(ui.card, ui.next, ui.row)}>
          <p className={ui.spacer}>Finished on {date(finished_at)}. Its results are stored.</p>
          <Link
            className={cx(ui.button, ui.primary)}
            to={`/volumes/${triage.volume_id}/${triage.job_id ? "annotations" : "images"}`}
          >
            See the {triage.job_id ? "annotations" : "images"}
          </Link>
        </div>
      ) : (
        can("annotator") && (
          <div className={cx(ui.card, ui.next, ui.row)}>
            <p className={ui.spacer}>Choices: {choicesOf(triage)}</p>
            {suitsRapidView(triage) && (
              <Link className={ui.button} to="rapid">
                Answer rapidly
              </Link>
            )}
            <Link className={cx(ui.button, ui.primary)} to="careful">
              Answer carefully
            </Link>
          </div>
        )
      )}
      <ActiveTasks kind="finish_triage" volumeId={triage.volume_id} />
      <Progress {...{ triage, progress }} />
      <Participants triage={triage} participants={progress.participants} />
      {seesAnswers ? (
        <Items key={finished_at} {...{ triage, progress }} />
      ) : (
        <p className={ui.muted}>Until it is finished, only admins see the answers.</p>
      )}
    </main>
  );
}

function Progress({ triage, progress }: { triage: Triage; progress: Schemas["TriageProgress"] }) {
  const results = progress.by_choice.map(
    (count, choice) => `${choiceName(triage, choice)} ${number(count)}`,
  );
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Progress">
      <div className={cx(ui.row, styles.states)}>
        <h2 className={ui.spacer}>{counted(triage.item_count, "item")}</h2>
        {STATES.map((state) => (
          <p key={state}>
            <span className={cx(styles.swatch, styles[state])} /> {number(progress[state])} {state}
          </p>
        ))}
      </div>
      <div className={styles.shares}>
        {STATES.map((state) => (
          <span key={state} className={styles[state]} style={{ flexGrow: progress[state] }} />
        ))}
      </div>
      <div className={ui.row}>
        <p className={cx(ui.spacer, ui.muted)}>Results: {results.join(" · ")}</p>
        <p className={progress.unseen ? ui.warning : ui.muted}>
          Settled, and answered by no person: {number(progress.unseen)}
        </p>
      </div>
    </section>
  );
}
