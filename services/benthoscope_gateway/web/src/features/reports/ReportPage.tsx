import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { volumeQuery } from "../../lib/api/queries";
import { useWorkspace } from "../../lib/api/workspace";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { LevelChoice } from "../labels/levels";
import { UnfinishedReview } from "../review/FinishReview";
import { Reports } from "./Reports";

// Each with what it needs, and the page on which that is given.
const SECTIONS = [
  ["Densities", "A finished review, and a scale", "numbers"],
  ["Totals with intervals", "An audit", "numbers"],
  ["Sizes", "Outlines or drawn lengths, on images with a scale", "images"],
  ["Transects", "Two transects or more", "frames"],
  ["Cover", "A cover survey with labelled points", "cover"],
  ["Animals by substrate", "Annotations, and a substrate map", "substrates"],
  ["A map", "Positions, from the images, a table or a navigation log", ""],
] as const;

export function ReportPage() {
  const query = useQuery(volumeQuery(useWorkspace().volumeId));
  const [level, setLevel] = useState<string | null>(null);
  const volume = query.data;
  if (!volume) return <Pending query={query} what="the volume" />;
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Report</h1>
        <LevelChoice onChange={setLevel} />
      </div>
      <UnfinishedReview volume={volume} />
      <Reports volumes={[volume]} query={{ volume_id: [volume.id], level }} />
      <section className={cx(ui.card, ui.stack)}>
        <h2>What goes into it</h2>
        <p className={ui.muted}>
          It has the methods, and the counts and example pictures of any animals. Other sections
          appear once they have what they need. For one report on several volumes, go to{" "}
          <Link to="/compare/report">Compare</Link>.
        </p>
        <table>
          <tbody>
            {SECTIONS.map(([section, needs, page]) => (
              <tr key={section}>
                <th scope="row">{section}</th>
                <td>
                  <Link to={`../${page}`}>{needs}</Link>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
    </main>
  );
}
