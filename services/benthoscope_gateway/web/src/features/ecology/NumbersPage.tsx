import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { volumeQuery } from "../../lib/api/queries";
import { useWorkspace } from "../../lib/api/workspace";
import { counted, figure, number } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { Measuring } from "../frames/scale/Measuring";
import { OpticsForm } from "../frames/scale/OpticsForm";
import { LevelChoice } from "../labels/levels";
import { UnfinishedReview } from "../review/FinishReview";
import { Abundances } from "./Abundances";
import { AuditCard } from "./AuditCard";
import { Imports } from "./Imports";
import styles from "./NumbersPage.module.css";
import { type Summary, summaryQuery } from "./queries";
import { Transects } from "./Transects";

export function NumbersPage() {
  const query = useQuery(volumeQuery(useWorkspace().volumeId));
  return query.data ? <Numbers volume={query.data} /> : <Pending query={query} what="the volume" />;
}

function Numbers({ volume }: { volume: Schemas["Volume"] }) {
  const [level, setLevel] = useState<string | null>(null);
  const [precision, setPrecision] = useState(0.1);
  const query = useQuery(summaryQuery(volume, level, precision));
  const summary = query.data;
  if (!summary) return <Pending query={query} what="the counts" />;
  // The table says why it has no densities.
  const { no_density } = summary;
  const notes = summary.notes.filter((note) => !no_density || !note.endsWith(no_density));
  return (
    <main className={cx(ui.page, styles.numbers)}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Counts</h1>
        <LevelChoice onChange={setLevel} />
        <Link className={cx(ui.button, ui.primary)} to="../report">
          Get the report
        </Link>
      </div>
      <p className={ui.muted}>
        {coverage(summary)} <Link to="../frames">See each image</Link>
      </p>
      <Measuring
        volume={volume}
        unmeasured={summary.frames.unmeasured}
        isCurrent={!query.isFetching}
      />
      <UnfinishedReview volume={volume} />
      <Abundances summary={summary} />
      <Imports volume={volume} />
      <Notes error={query.error} />
      <AuditCard volumeId={volume.id} {...{ summary, precision, setPrecision }} />
      <Transects summary={summary} />
      <OpticsForm volumeId={volume.id} frames={summary.frames} />
      {notes.length > 0 && <h2 className={ui.heading}>Notes on these counts</h2>}
      <Notes notes={notes} />
    </main>
  );
}

function coverage({ frames, area_m2 }: Summary): string {
  const inPart = frames.partly_owned ? `, ${number(frames.partly_owned)} of them in part` : "";
  return [
    `Counted: ${number(frames.counted)} of ${counted(frames.all, "image")}${inPart}.`,
    frames.partly_owned + frames.overlapping > 0 &&
      "Where images overlap, the seabed and its animals count once.",
    frames.overlapping > 0 && `With no new seabed: ${number(frames.overlapping)}.`,
    `Reviewed: ${number(frames.reviewed)}.`,
    frames.unusable > 0 && `Left out: ${number(frames.unusable)} unusable.`,
    area_m2 && `Those with a scale cover ${figure(area_m2)} m².`,
  ]
    .filter(Boolean)
    .join(" ");
}
