import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted, number, percent } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { useColours } from "../../labels/colours";
import { coverPath, type Survey } from "../queries";
import styles from "./CoverTables.module.css";
import { coverText, rangeText } from "./shares";

function basisOf({ all, accuracy }: Schemas["CoverResult"]): string {
  const { basis, images, points, labelled, sampled, left_out } = all;
  const whole = `${counted(points, "point")} on ${counted(images, "image")}`;
  return [
    basis === "estimated"
      ? `People have labelled ${number(labelled)} of the ${whole}.`
      : `People have labelled all ${whole}.`,
    basis === "estimated" && sampled > 0 && `The random sample has ${number(sampled)}.`,
    accuracy !== null && `The classifier named ${percent(accuracy)} of those rightly.`,
    left_out > 0 && `Left out as tape, unclear or the like: ${number(left_out)}.`,
  ]
    .filter(Boolean)
    .join(" ");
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
              const { value, is_exact, labelling, total, labelled } = share;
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
                  <td>{is_exact ? "exact" : rangeText(labelling)}</td>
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
      <p>{basisOf(result)}</p>
      <p className={ui.muted}>
        Both are 95% intervals. The labelling interval (thick) says where labelling every point
        {all.basis !== "estimated" && all.shares.some(({ is_exact }) => !is_exact) && " finely"}{" "}
        would put the figure.
        {all.total_between &&
          ` The total interval (thin) adds the variation between ${all.total_between}, and is the one to report.`}
      </p>
    </>
  );
}
