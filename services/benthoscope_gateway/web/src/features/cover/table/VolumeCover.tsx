import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted, number } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { useColours } from "../../labels/colours";
import { coverPath, type Survey } from "../queries";
import styles from "./CoverTables.module.css";
import { coverText, rangeText } from "./shares";

type Row = Schemas["CoverRow"];

function basisOf({ basis, images, points, labelled, sampled, left_out }: Row): string {
  const all = `${counted(points, "point")} on ${counted(images, "image")}`;
  const start =
    basis === "estimated"
      ? `Estimated from ${all}. People have labelled ${number(labelled)}, of which ${number(sampled)} form the random sample.`
      : `People have labelled all ${all}.`;
  return `${start} ${left_out ? `Left out as neither organism nor substrate: ${number(left_out)}.` : ""}`;
}

/** The cover of each label in the whole survey. */
export function VolumeCover({
  survey,
  result,
}: {
  survey: Survey;
  result: Schemas["CoverResult"];
}) {
  const colourOf = useColours();
  const { labels, all } = result;
  if (!all.shares) return <p className={ui.muted}>There are no figures yet. {all.no_cover}</p>;
  const widest = Math.max(...all.shares.map(({ total, labelling }) => (total ?? labelling).high));
  const span = ({ low, high }: Schemas["Bounds"]) => ({
    left: `${(100 * low) / widest}%`,
    width: `${(100 * (high - low)) / widest}%`,
  });
  return (
    <>
      <div className={ui.scrolls}>
        <table className={cx(ui.figures, styles.volume)} aria-label="Cover of the volume">
          <thead>
            <tr>
              <th>Label</th>
              <th>Cover</th>
              <td />
              <th>Labelling interval</th>
              <th>Total interval</th>
              <th>Points labelled</th>
            </tr>
          </thead>
          <tbody>
            {labels.map(({ label_id, name, note }, at) => {
              const share = all.shares?.[at];
              if (!share) return null;
              const { value, labelling, total, labelled } = share;
              return (
                <tr key={label_id}>
                  <th scope="row">
                    {name}
                    {note && <small className={ui.muted}>{note}</small>}
                  </th>
                  <td>
                    <strong>{coverText(value)}</strong>
                  </td>
                  <td className={styles.plot} aria-hidden>
                    <div style={{ color: colourOf(label_id) }}>
                      {total && <span className={styles.total} style={span(total)} />}
                      <span className={styles.labelling} style={span(labelling)} />
                      <span className={styles.value} style={span({ low: value, high: value })} />
                    </div>
                  </td>
                  <td>{all.basis === "estimated" ? rangeText(labelling) : "exact"}</td>
                  <td>{total ? rangeText(total) : "–"}</td>
                  <td>
                    {can("annotator") ? (
                      <Link
                        to={`${coverPath(survey)}/label?show=answered&label=${label_id ?? ""}`}
                        title="Check these points"
                      >
                        {number(labelled)}
                      </Link>
                    ) : (
                      number(labelled)
                    )}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
      <p>{basisOf(all)}</p>
      <p className={ui.muted}>
        Both are 95% intervals. The labelling interval (thick) says where labelling every point
        would put the figure.
        {all.total_between &&
          ` The total interval (thin) adds the variation between ${all.total_between}, and is the one to report for the site.`}
      </p>
    </>
  );
}
