import { counted, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Board.module.css";
import type { Board, Standing } from "./queries";
import { Share } from "./Share";

/** One entry's figures for each label. */
export function EntryFigures({ board, entry }: { board: Board; entry: Standing }) {
  const names = new Map(board.labels.map(({ id, name }) => [id, name]));
  const rows = [
    { key: "any", name: "Any animal", figures: entry.any_animal },
    {
      key: "mean",
      name: "Mean over the labels",
      figures: (entry.labels[1] || entry.strays[0]) && entry.mean,
    },
    ...entry.labels.map((figures) => {
      const key = figures.label_id ?? 0;
      return { key, name: names.get(key), figures };
    }),
  ];
  return (
    <div className={cx(ui.scrolls, styles.labels)}>
      <table className={ui.figures} aria-label="Figures for each label">
        <thead>
          <tr>
            <th>Label</th>
            <th>{entry.kind === "image_classifier" ? "Images" : "Animals"}</th>
            <th>Average precision</th>
            <th>Recall</th>
            <th>Precision</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(
            ({ key, name, figures }) =>
              figures && (
                <tr key={key}>
                  <th scope="row">{name}</th>
                  <td>{number(figures.animals)}</td>
                  <Share of={figures.average_precision} />
                  <Share of={figures.recall} />
                  <Share of={figures.precision} />
                </tr>
              ),
          )}
          {entry.strays.map(({ name, wrong }) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              <td>0</td>
              <td colSpan={3} className={styles.marked}>
                {counted(wrong, "wrong find")}, counted in the mean
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
