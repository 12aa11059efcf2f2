/** The one kind of table of a comparison, in which a missing number always says why. */

import type { ReactNode } from "react";
import type { Schemas } from "../../lib/api/client";
import { counted, figure } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Table.module.css";

export type Cell = {
  value?: ReactNode;
  /** A line below the value. */
  detail?: string;
  /** Why there is no value. It becomes a footnote. */
  whyNone?: string | null;
};

export type Row = { name: string; remark?: string; cells: Cell[] };

type Props = { label: string; corner: string; columns: string[]; rows: Row[] };

export function Table({ label, corner, columns, rows }: Props) {
  const reasons = [
    ...new Set(rows.flatMap(({ cells }) => cells.flatMap(({ whyNone }) => whyNone ?? []))),
  ];
  return (
    <>
      <div className={ui.scrolls}>
        <table className={cx(ui.figures, styles.table)} aria-label={label}>
          <thead>
            <tr>
              {[corner, ...columns].map((name, at) => (
                <th key={at} title={name}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ name, remark, cells }) => (
              <tr key={`${name} ${remark}`}>
                <th scope="row" title={name}>
                  {name}
                  {remark && <small>{remark}</small>}
                </th>
                {cells.map(({ value, detail, whyNone }, at) => (
                  <td key={columns[at]} title={whyNone ?? undefined}>
                    {value ?? <span className={ui.muted}>–</span>}
                    {whyNone && <sup>{footnote(reasons.indexOf(whyNone))}</sup>}
                    {detail && <small>{detail}</small>}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {reasons.length > 0 && (
        <ul className={styles.reasons} aria-label={`Notes on ${label}`}>
          {reasons.map((reason, at) => (
            <li key={reason}>
              <sup>{footnote(at)}</sup> {reason}.
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

/** Counts a, b, ..., z, aa, ab, since a digit after a dash would pass for a number. */
const footnote = (at: number): string =>
  (at < 26 ? "" : footnote(Math.floor(at / 26) - 1)) + String.fromCharCode(97 + (at % 26));

type Texts = { value: (value: number) => string; range: (ends: Schemas["Bounds"]) => string };

const FIGURES: Texts = {
  value: figure,
  range: ({ low, high }) => `${figure(low)}–${figure(high)}`,
};

/** Shows a value with its interval. */
export function Estimate({ of, texts = FIGURES }: { of: Schemas["GroupEstimate"]; texts?: Texts }) {
  const { value, low, high, transects } = of;
  const range = low === null || high === null ? "no interval" : texts.range({ low, high });
  return (
    <span title={`From ${counted(transects, "replicate")}`}>
      <strong>{texts.value(value)}</strong> <span className={ui.muted}>({range})</span>
    </span>
  );
}
