import { figure, number } from "../ui/format";
import { rowsOf, type Summary } from "./queries";

const perArea = (density?: number | null) =>
  typeof density === "number" && <span className="muted"> ({figure(density)}/m²)</span>;

export function Transects({ summary }: { summary: Summary }) {
  const { transects, all, area_m2 } = summary;
  if (!transects.length) return null;
  const columns = rowsOf(summary);
  return (
    <section className="card stack">
      <h2>Found by transect or station</h2>
      <div className="scrolls">
        <table className="figures" aria-label="Transects">
          <thead>
            <tr>
              <th>Transect</th>
              <th>Reviewed frames</th>
              {area_m2 && <th>Area, m²</th>}
              {columns.map(({ key, name }) => (
                <th key={key}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {transects.map((transect) => {
              const found = [transect.found, ...transect.found_by_label];
              const densities = [
                transect.found_density,
                ...(transect.found_density_by_label ?? []),
              ];
              return (
                <tr key={transect.name}>
                  <th scope="row">{transect.name}</th>
                  <td>{number(transect.frames)}</td>
                  {area_m2 && <td>{transect.area_m2 && figure(transect.area_m2)}</td>}
                  {columns.map(({ key }, at) => (
                    <td key={key}>
                      {number(found[at] ?? 0)}
                      {perArea(densities[at])}
                    </td>
                  ))}
                </tr>
              );
            })}
          </tbody>
          {all.between_transects && (
            <tfoot>
              <tr>
                <th scope="row" colSpan={3}>
                  Per m², mean ± SD of {number(all.between_transects.transects)} transects
                </th>
                {columns.map(({ key, between_transects: spread }) => (
                  <td key={key}>{spread && `${figure(spread.mean)} ± ${figure(spread.sd)}`}</td>
                ))}
              </tr>
            </tfoot>
          )}
        </table>
      </div>
      <p className="muted">
        {all.between_transects
          ? "The SD says how the seabed varies between transects. The audit’s intervals say only how well these frames were counted."
          : "The variation between transects needs two of them with a scale. Set transects under Frames."}
      </p>
    </section>
  );
}
