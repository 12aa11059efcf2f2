import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { duration, figure, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./Stretches.module.css";

type Stretch = Schemas["PathStretch"];
type Props = {
  title: string;
  stretches: Stretch[];
  /** The index of the label to show. */
  at: number;
  /** Of the segments' limits. Whole transects have none. */
  unit?: "m" | "s";
};

const ROWS_AT_ONCE = 200;

const orDash = (value: number | null | undefined, format: (value: number) => string = figure) =>
  typeof value === "number" ? format(value) : "–";

function limits({ start, end }: Stretch, unit: "m" | "s"): string {
  if (start === null || end === null) return unit === "m" ? "No position" : "No time";
  return `${number(Number(start.toFixed(1)))} to ${number(Number(end.toFixed(1)))} ${unit}`;
}

export function Stretches({ title, stretches, at, unit }: Props) {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  if (!stretches.length) return null;
  const measure = stretches.some(({ counts }) => counts[at]?.per_m2) ? "per_m2" : "per_m";
  const densities = stretches.map(({ counts }) => counts[at]?.[measure] ?? 0);
  const most = densities.reduce((a, b) => Math.max(a, b), 0);
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>{title}</h2>
      <div className={ui.scrolls}>
        <table className={cx(ui.figures, styles.table)} aria-label={title}>
          <thead>
            <tr>
              <th>Transect</th>
              {unit && <th>Segment</th>}
              <th>Length, m</th>
              <th>Duration</th>
              <th>Depth, m</th>
              <th title="Those that are reviewed and show new seabed">Images used</th>
              <th>Found</th>
              <th>Area, m²</th>
              <th>Per m²</th>
              <th title="The path along the images that are used">Path used, m</th>
              <th>Per metre</th>
              {most > 0 && <td />}
            </tr>
          </thead>
          <tbody>
            {stretches.slice(0, shown).map((stretch, index) => {
              const own = stretch.counts[at];
              const first = `../images/${stretch.first_image_id}`;
              return (
                <tr key={stretch.first_image_id}>
                  <th scope="row" className={ui.clipped} title={stretch.transect}>
                    {unit ? stretch.transect : <Link to={first}>{stretch.transect}</Link>}
                  </th>
                  {unit && (
                    <td>
                      <Link to={first}>{limits(stretch, unit)}</Link>
                    </td>
                  )}
                  <td>{orDash(stretch.length_m)}</td>
                  <td>{orDash(stretch.duration_s, duration)}</td>
                  <td>{orDash(stretch.depth_m)}</td>
                  <td>
                    {number(stretch.reviewed_frames)}{" "}
                    <span className={ui.muted}>of {number(stretch.frames)}</span>
                  </td>
                  <td>{orDash(own?.found, number)}</td>
                  <td>{orDash(own?.area_m2)}</td>
                  <td title={basis(own?.per_m2_found, own?.area_m2, "m²")}>
                    {orDash(own?.per_m2)}
                  </td>
                  <td>{orDash(own?.length_m)}</td>
                  <td title={basis(own?.per_m_found, own?.length_m, "m")}>{orDash(own?.per_m)}</td>
                  {most > 0 && (
                    <td className={styles.bar}>
                      <div style={{ width: `${(100 * (densities[index] ?? 0)) / most}%` }} />
                    </td>
                  )}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      {shown < stretches.length && (
        <p>
          <button type="button" onClick={() => setShown(shown + ROWS_AT_ONCE)}>
            Show more of the {number(stretches.length)}
          </button>
        </p>
      )}
    </section>
  );
}

function basis(found?: number | null, extent?: number | null, unit?: string) {
  return extent
    ? `${number(found ?? 0)} on ${figure(extent)} ${unit} that are reviewed`
    : undefined;
}
