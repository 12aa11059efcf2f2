import type { ReactNode } from "react";
import type { Schemas } from "../../../lib/api/client";
import { number } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import styles from "./CoverTables.module.css";
import { coverText, rangeText } from "./shares";

type Props<Row> = {
  unit: "Transect" | "Image";
  labels: Schemas["CoverLabel"][];
  rows: Row[];
  nameOf: (row: Row) => ReactNode;
};

/** A row for each transect or image, and a column for each label. */
export function UnitTable<Row extends Schemas["CoverRow"]>(props: Props<Row>) {
  const { unit, labels, rows, nameOf } = props;
  return (
    <div className={ui.scrolls}>
      <table
        className={cx(ui.figures, styles.units)}
        aria-label={`Cover of each ${unit.toLowerCase()}`}
      >
        <thead>
          <tr>
            <th>{unit}</th>
            <th>Labelled</th>
            <td />
            {labels.map(({ label_id, name }) => (
              <th key={label_id}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.name}>
              <th scope="row">{nameOf(row)}</th>
              <td>
                {number(row.labelled)} of {number(row.points)}
              </td>
              <td className={ui.muted}>
                {row.shares && (
                  <>
                    cover
                    <small>labelling</small>
                    <small>total</small>
                  </>
                )}
              </td>
              {row.shares?.map(({ label_id, value, is_exact, labelling, total }) => (
                <td key={label_id}>
                  <strong>{coverText(value)}</strong>
                  <small className={ui.muted}>{is_exact ? "exact" : rangeText(labelling)}</small>
                  <small className={ui.muted}>{total ? rangeText(total) : "–"}</small>
                </td>
              )) ?? (
                <td className={cx(ui.muted, ui.words, styles.reason)} colSpan={labels.length}>
                  {row.no_cover}
                </td>
              )}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
