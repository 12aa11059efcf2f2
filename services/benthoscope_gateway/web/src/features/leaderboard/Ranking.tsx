import { duration, figure } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Board.module.css";
import { figuresOf, inOrder, type Measure, strokeOf } from "./measures";
import type { Figures, Standing } from "./queries";
import { points, Share } from "./Share";

type Props = {
  entries: Standing[];
  measure: Measure;
  chosen?: Standing;
  onChoose: (entry: Standing) => void;
};

/** The table of the entries of one kind. */
export function Ranking({ entries, measure, chosen, onChoose }: Props) {
  const hasCoco = entries.some((entry) => figuresOf(entry, measure)?.coco_ap != null);
  const hasNames = entries.some((entry) => entry.named_rightly);
  return (
    <table className={cx(ui.figures, styles.ranking)}>
      <thead>
        <tr>
          <th>Rank</th>
          <th className={ui.words}>Entry</th>
          <th>Average precision</th>
          <th>Recall</th>
          <th>Precision</th>
          <th>F1</th>
          {hasNames && <th title="Among all the labelled animals that it found">Named rightly</th>}
          {hasCoco && <th title="Of boxes, at overlaps from 0.5 to 0.95">COCO AP</th>}
          <th>Time an image</th>
        </tr>
      </thead>
      <tbody>
        {inOrder(entries, measure).map((entry) => {
          const figures = figuresOf(entry, measure);
          return (
            <tr key={entry.id} aria-current={entry === chosen}>
              <th>{figures?.rank ?? "–"}</th>
              <th scope="row" className={cx(ui.words, styles.entry)}>
                <svg viewBox="0 0 22 4" aria-hidden="true">
                  <path d="M0 2h22" {...strokeOf(entry, entries)} />
                </svg>
                <button type="button" onClick={() => onChoose(entry)}>
                  {entry.name}
                </button>
                <Remark entry={entry} figures={figures} />
              </th>
              <Share of={figures?.average_precision} />
              <Share of={figures?.recall} />
              <Share of={figures?.precision} />
              <Share of={figures?.f1} />
              {hasNames && <Share of={entry.named_rightly} />}
              {hasCoco && <td>{figures?.coco_ap == null ? "–" : `${points(figures.coco_ap)}%`}</td>}
              <Speed entry={entry} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function gap({ behind }: Figures): string | undefined {
  if (!behind || behind.low === null || behind.high === null) return undefined;
  if (behind.low <= 0) return "Too close to the first to tell them apart.";
  return `Behind the first by ${points(behind.low)} to ${points(behind.high)} points.`;
}

function Remark({ entry, figures }: { entry: Standing; figures: Figures | null }) {
  if (entry.not_ranked)
    return (
      <small className={cx(styles.below, styles.marked)}>⚠ Not ranked. {entry.not_ranked}</small>
    );
  const remarks = [
    figures ? gap(figures) : "It names none of these labels.",
    entry.learnt === "unknown" && "What it has learnt from is not known.",
    entry.notes.length > 0 && "See its notes.",
  ];
  return <small className={styles.below}>{remarks.filter(Boolean).join(" ")}</small>;
}

function Speed({ entry: { seconds_an_image: seconds, model_id } }: { entry: Standing }) {
  if (!seconds) return <td>–</td>;
  return (
    <td>
      {seconds < 10 ? `${figure(Number(seconds.toPrecision(2)))} s` : duration(seconds)}
      {model_id === null && <small className={styles.below}>as stated</small>}
    </td>
  );
}
