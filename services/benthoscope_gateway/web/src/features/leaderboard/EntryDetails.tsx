import type { ReactNode, Ref } from "react";
import { api, body } from "../../lib/api/client";
import { readAnew } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { date, figure } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Board.module.css";
import { Curves } from "./Curves";
import { EntryFigures } from "./EntryFigures";
import type { Measure } from "./measures";
import { BOARD, type Board, type Standing } from "./queries";

function thresholdOf({ kind, threshold }: Standing): string {
  if (threshold !== null) return `Recall and precision are from a score of ${figure(threshold)}.`;
  return kind === "detector"
    ? "Recall and precision are of all its predictions."
    : "Recall and precision are of its likeliest labels.";
}

type Props = {
  board: Board;
  entry: Standing;
  measure: Measure;
  ref: Ref<HTMLElement>;
  children: ReactNode;
};

/** The chosen entry: what is known of it, its curve among the others, and its labels. */
export function EntryDetails({ board, entry, measure, ref, children }: Props) {
  const plotted = measure === "any" && !entry.any_animal ? "mean" : measure;
  const label = board.labels.find(({ id }) => id === plotted);
  async function remove() {
    const path = { test_set_id: board.test_set_id, entry_id: entry.id };
    await body(
      api.DELETE("/api/v1/test-sets/{test_set_id}/entries/{entry_id}", { params: { path } }),
    );
    await readAnew([BOARD]);
  }
  return (
    <section
      ref={ref}
      className={cx(ui.card, ui.stack, styles.chosen)}
      aria-label="The chosen entry"
    >
      <div className={ui.row}>
        <h2 className={ui.spacer}>{entry.name}</h2>
        <span className={ui.muted}>Scored {date(entry.created_at)}</span>
        {can("admin") && (
          <DialogButton
            text="Remove"
            title={`Remove ${entry.name}?`}
            action="Remove"
            danger
            send={remove}
          >
            <p>It leaves this leaderboard. No model and no annotation is deleted.</p>
          </DialogButton>
        )}
      </div>
      <p className={entry.learnt === "yes" ? ui.warning : ui.muted}>
        {entry.learnt_reason} {thresholdOf(entry)}
      </p>
      {entry.notes.map((note) => (
        <p key={note} className={ui.warning}>
          ⚠ {note}.
        </p>
      ))}
      {(entry.any_animal || entry.mean) && (
        <>
          <div className={styles.detail}>
            <Curves
              entries={board.entries.filter(({ kind }) => kind === entry.kind)}
              chosen={entry}
              measure={plotted}
              of={label?.name ?? (plotted === "mean" ? "the mean over the labels" : "any animal")}
            />
            <EntryFigures board={board} entry={entry} />
          </div>
          {children}
        </>
      )}
    </section>
  );
}
