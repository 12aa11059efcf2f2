import type { Schemas } from "../api/client";
import { figure, number, percent, whole } from "../ui/format";
import { rowsOf, type Summary } from "./queries";

type EstimateProps = { of: Schemas["Interval"] | null; as: (value: number) => string };

function Estimate({ of, as }: EstimateProps) {
  return (
    <td>
      {of && (
        <>
          <strong>{as(of.value)}</strong>{" "}
          <span className="muted">
            ({as(of.low)}–{as(of.high)})
          </span>
        </>
      )}
    </td>
  );
}

export function Abundances({ summary }: { summary: Summary }) {
  const rows = rowsOf(summary);
  const hasScale = summary.area_m2 !== null;
  const hasTotals = rows.some(({ total }) => total);
  return (
    <section className="card stack">
      <h2>Abundance</h2>
      <div className="scrolls">
        <table className="figures" aria-label="Abundance">
          <thead>
            <tr>
              <th>Label</th>
              <th>Found</th>
              {hasScale && <th>Found per m²</th>}
              {hasTotals && <th>Total</th>}
              {hasTotals && hasScale && <th>Total per m²</th>}
              {hasTotals && <th>Recall</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.key}>
                <th scope="row">{row.name}</th>
                <td>{number(row.found)}</td>
                {hasScale && <td>{row.found_density !== null && figure(row.found_density)}</td>}
                {row.total && (
                  <>
                    <Estimate of={row.total} as={whole} />
                    {hasScale && <Estimate of={row.density} as={figure} />}
                    <Estimate of={row.recall} as={percent} />
                  </>
                )}
                {hasTotals && !row.total && (
                  <td className="muted" colSpan={hasScale ? 3 : 2}>
                    {row.no_total}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="muted">
        {hasTotals
          ? "Totals are corrected for misses by the audit, with 95% confidence intervals. Recall is the share that had been found when it began."
          : `These are the animals found, not totals. ${summary.all.no_total}.`}
      </p>
    </section>
  );
}
