import { Link } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { counted, figure, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { rowsOf, type Summary } from "./queries";

type Transect = Schemas["Transect"];

/** Shows the figure for all animals or for one label, and its area if that is not the row's. */
function Found({ transect, at }: { transect: Transect; at?: number }) {
  const [found, area, density] =
    at === undefined
      ? [transect.found, transect.area_m2, transect.found_density]
      : [
          transect.found_by_label[at],
          transect.area_m2_by_label?.[at],
          transect.found_density_by_label?.[at],
        ];
  if (!area || typeof density !== "number") {
    // Without a review for this label, to have found none says nothing.
    return <td>{found ? number(found) : "–"}</td>;
  }
  return (
    <td>
      {number(found ?? 0)}
      <span className={ui.muted}>
        {area !== transect.area_m2 && ` on ${figure(area)} m²`} ({figure(density)}/m²)
      </span>
    </td>
  );
}

export function Transects({ summary }: { summary: Summary }) {
  const { transects } = summary;
  if (!transects.length) return null;
  const columns = rowsOf(summary);
  const hasDensities = !summary.no_density;
  const hasOthers = transects.some(({ other_frames }) => other_frames > 0);
  const spread = columns[0]?.between_transects;
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Found by transect or station</h2>
      <div className={ui.scrolls}>
        <table className={ui.figures} aria-label="Transects">
          <thead>
            <tr>
              <th>Transect</th>
              <th>Images</th>
              {hasDensities && <th>Area, m²</th>}
              {columns.map(({ key, name }) => (
                <th key={key}>{name}</th>
              ))}
              {hasOthers && <th>Partly reviewed, or no scale</th>}
            </tr>
          </thead>
          <tbody>
            {transects.map((transect) => (
              <tr key={transect.name}>
                <th scope="row">{transect.name}</th>
                <td>{number(transect.frames)}</td>
                {hasDensities && <td>{transect.area_m2 && figure(transect.area_m2)}</td>}
                {columns.map(({ key, at }) => (
                  <Found key={key} transect={transect} at={at} />
                ))}
                {hasOthers && (
                  <td className={ui.muted}>
                    {transect.other_frames > 0 &&
                      `${counted(transect.other_frames, "more image")} with ${counted(transect.other_found, "animal")}`}
                  </td>
                )}
              </tr>
            ))}
          </tbody>
          {spread && (
            <tfoot>
              <tr>
                <th scope="row" colSpan={3}>
                  Per m², mean ± SD of {number(spread.transects)} transects
                </th>
                {columns.map(({ key, between_transects: own }) => (
                  <td key={key}>{own && `${figure(own.mean)} ± ${figure(own.sd)}`}</td>
                ))}
              </tr>
            </tfoot>
          )}
        </table>
      </div>
      <p className={ui.muted}>
        {spread
          ? "The SD says how the seabed varies between transects. The audit’s intervals say only how well these images were counted."
          : "The variation between transects needs two of them with a density. Set transects in the table of images."}{" "}
        <Link to="../segments">See lengths, counts per metre and segments</Link>
      </p>
    </section>
  );
}
