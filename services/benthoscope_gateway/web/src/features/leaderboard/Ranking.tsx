import { counted, duration, figure } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Board.module.css";
import { figuresOf, inOrder, type Measure, type Rule, rankOf } from "./measures";
import type { Figures, Standing } from "./queries";
import { points, Share } from "./Share";
import { Swatch } from "./Swatch";

type Props = {
  entries: Standing[];
  measure: Measure;
  rule: Rule;
  chosen?: Standing;
  onChoose: (entry: Standing) => void;
};

/** The table of the entries of one kind. */
export function Ranking({ entries, measure, rule, chosen, onChoose }: Props) {
  const hasCoco = entries.some((entry) => figuresOf(entry, measure)?.coco_ap != null);
  const hasNames = entries.some((entry) => figuresOf(entry, measure)?.named_rightly);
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
          {hasNames && <th title="Among the labelled animals that it found">Named rightly</th>}
          {hasCoco && <th title="Of boxes, at overlaps from 0.5 to 0.95">COCO AP</th>}
          <th>Time per image</th>
        </tr>
      </thead>
      <tbody>
        {inOrder(entries, measure, rule).map((entry) => {
          const figures = figuresOf(entry, measure);
          return (
            <tr key={entry.id} aria-current={entry === chosen}>
              <th>{rankOf(figures, rule) ?? "–"}</th>
              <th scope="row" className={cx(ui.words, styles.entry)}>
                <Swatch {...{ entry, entries }} />
                <button type="button" onClick={() => onChoose(entry)}>
                  {entry.name}
                </button>
                {entry.description && <small className={styles.below}>{entry.description}</small>}
                <Remarks {...{ entry, figures, rule }} onNotes={() => onChoose(entry)} />
              </th>
              <Share of={figures?.average_precision} />
              <Share of={figures?.recall} />
              <Share of={figures?.precision} />
              <Share of={figures?.f1} />
              {hasNames && <Share of={figures?.named_rightly} />}
              {hasCoco && <td>{figures?.coco_ap == null ? "–" : `${points(figures.coco_ap)}%`}</td>}
              <Speed entry={entry} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

function gap({ behind, has_loose_boxes }: Figures): string | undefined {
  if (!behind) return undefined;
  if (behind.low === null || behind.high === null)
    return "Too few animals to tell it from the first.";
  if (behind.low > 0)
    return `Behind the first by ${points(behind.low)} to ${points(behind.high)} points.`;
  return has_loose_boxes ? undefined : "Too close to the first to tell them apart.";
}

type RemarkProps = { entry: Standing; figures: Figures | null; rule: Rule; onNotes: () => void };

function Remarks({ entry, figures, rule, onNotes }: RemarkProps) {
  const strays = entry.strays.reduce((sum, { wrong }) => sum + wrong, 0);
  const ignored = rule === "coco" ? ", which COCO AP ignores" : "";
  const isRanked = !entry.not_ranked;
  const warnings = [
    entry.not_ranked && `Not ranked. ${entry.not_ranked}`,
    figures?.has_loose_boxes && "Its boxes fit badly, as its COCO AP shows.",
    strays > 0 &&
      figures === entry.mean &&
      `${counted(strays, "wrong find")} with other labels${ignored}.`,
  ].filter(Boolean);
  const remarks = [
    !figures && "It names none of these labels.",
    figures && rule === "place" && gap(figures),
    figures && rule === "coco" && !figures.coco_rank && "It has no boxes to rank.",
    entry.learnt === "unknown" && "What it has learnt from is not known.",
  ].filter((remark) => isRanked && remark);
  return (
    <small className={styles.below}>
      {warnings.length > 0 && <span className={styles.marked}>⚠ {warnings.join(" ")} </span>}
      {remarks.join(" ")}{" "}
      {entry.notes.length > 0 && (
        <button type="button" onClick={onNotes}>
          See its notes
        </button>
      )}
    </small>
  );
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
