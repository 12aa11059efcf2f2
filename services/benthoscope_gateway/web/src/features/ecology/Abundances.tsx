import type { Schemas } from "../../lib/api/client";
import { counted, figure, number, percent, whole } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { type Abundance, rowsOf, type Summary } from "./queries";

type EstimateProps = { of: Schemas["Interval"] | null; as: (value: number) => string };

function Estimate({ of, as }: EstimateProps) {
  return (
    <td>
      {of && (
        <>
          <strong>{as(of.value)}</strong>{" "}
          <span className={ui.muted}>
            ({as(of.low)}–{as(of.high)})
          </span>
        </>
      )}
    </td>
  );
}

/** Shows a density with its count and area, which may be only a part of all that was found. */
function FoundDensity({ row }: { row: Abundance }) {
  const { found_density, density_found, density_area_m2, density_frames } = row;
  if (found_density === null) return <td className={ui.muted}>Not searched for</td>;
  return (
    <td>
      {figure(found_density)}{" "}
      <span className={ui.muted}>
        ({number(density_found ?? 0)} on {figure(density_area_m2 ?? 0)} m² in{" "}
        {counted(density_frames ?? 0, "image")})
      </span>
    </td>
  );
}

export function Abundances({ summary }: { summary: Summary }) {
  const rows = rowsOf(summary);
  const hasScale = summary.area_m2 !== null;
  const hasDensities = !summary.no_density;
  const unsearched = hasDensities ? rows.find(({ no_density }) => no_density) : undefined;
  const hasTotals = rows.some(({ total }) => total);
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Abundance</h2>
      <div className={ui.scrolls}>
        <table className={ui.figures} aria-label="Abundance">
          <thead>
            <tr>
              <th>Label</th>
              <th>Found</th>
              {hasDensities && <th>Found per m²</th>}
              {hasTotals && <th>Total</th>}
              {hasTotals && hasScale && <th>Total per m²</th>}
              {hasTotals && <th>Recall</th>}
            </tr>
          </thead>
          <tbody>
            {rows.map((row) => (
              <tr key={row.key}>
                <th scope="row">
                  {row.name}
                  {row.kind && row.kind !== "organism" && (
                    <span className={ui.muted}> ({row.kind})</span>
                  )}
                </th>
                <td>{number(row.found)}</td>
                {hasDensities && <FoundDensity row={row} />}
                {row.total && (
                  <>
                    <Estimate of={row.total} as={whole} />
                    {hasScale && <Estimate of={row.density} as={figure} />}
                    <Estimate of={row.recall} as={percent} />
                  </>
                )}
                {hasTotals && !row.total && (
                  <td className={ui.muted} colSpan={hasScale ? 3 : 2}>
                    {row.no_total}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {summary.no_density && (
        <p className={ui.warning}>⚠ There are no found densities. {summary.no_density}.</p>
      )}
      {unsearched && <p className={ui.muted}>Not searched for: {unsearched.no_density}.</p>}
      <p className={ui.muted}>
        {hasTotals
          ? "Totals are corrected for misses by the audit, with 95% confidence intervals. Recall is the share that had been found when it began."
          : `These counts are what was found, not totals. ${rows[0]?.no_total}.`}
      </p>
    </section>
  );
}
