import { useMutation } from "@tanstack/react-query";
import { api, body } from "../../lib/api/client";
import { COUNTS, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted, number, percent } from "../../lib/ui/format";
import { Form } from "../../lib/ui/forms/Form";
import { Select } from "../../lib/ui/forms/Select";
import { cx, ui } from "../../lib/ui/styles";
import { type Audit, inAudit, unitNoun } from "./audits/queries";
import styles from "./Precision.module.css";
import { rowsOf, type Summary } from "./queries";

const PRECISIONS = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5];

export type PrecisionProps = {
  summary: Summary;
  precision: number;
  setPrecision: (share: number) => void;
};

/** Shows how much larger the audit must be for a chosen precision. */
export function Precision({
  audit,
  summary,
  precision,
  setPrecision,
}: PrecisionProps & { audit: Audit }) {
  async function resize(size: number) {
    await body(
      api.PATCH("/api/v1/audits/{audit_id}", { params: inAudit(audit.id), body: { size } }),
    );
    await queryClient.invalidateQueries({ queryKey: [COUNTS] });
  }
  const enlarge = useMutation({ mutationFn: resize });
  const rows = rowsOf(summary);
  const mayEnlarge = can("annotator") && audit.size < audit.units;

  function need(more: number) {
    const size = audit.done + more;
    return (
      <>
        <td className={ui.words}>
          {more > 0 ? counted(more, `more ${unitNoun(audit)}`) : "✓ Reached"}
        </td>
        <td>
          {mayEnlarge && size > audit.size && (
            <button type="button" disabled={enlarge.isPending} onClick={() => enlarge.mutate(size)}>
              Enlarge the sample to {number(size)}
            </button>
          )}
        </td>
      </>
    );
  }
  return (
    <>
      {rows.some(({ more_units }) => more_units !== null) && (
        <>
          <Select
            label="For totals within "
            value={precision}
            options={PRECISIONS.map((share) => [share, `± ${percent(share)}`])}
            onChange={(share) => setPrecision(Number(share))}
          />
          <table className={cx(ui.figures, styles.needs)} aria-label="Precision">
            <tbody>
              {rows.map(
                ({ key, name, more_units }) =>
                  more_units !== null && (
                    <tr key={key}>
                      <th scope="row">{name}</th>
                      {need(more_units)}
                    </tr>
                  ),
              )}
            </tbody>
          </table>
        </>
      )}
      {mayEnlarge && rows.some(({ total }) => !total) && audit.done >= audit.size && (
        <Form send={(field) => resize(Number(field("size")))}>
          <label className={ui.row}>
            Where there is no total yet, a larger sample may give one:
            <input name="size" type="number" min={audit.size + 1} max={audit.units} required />
          </label>
          <button type="submit">Enlarge the sample</button>
        </Form>
      )}
    </>
  );
}
