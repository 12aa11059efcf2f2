import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { volumeQuery } from "../../lib/api/queries";
import { useWorkspace } from "../../lib/api/workspace";
import { Pending } from "../../lib/ui/states";
import { ui } from "../../lib/ui/styles";
import { LevelChoice } from "../labels/levels";
import { UnfinishedReview } from "../review/FinishReview";
import { Reports } from "./Reports";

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
      <p className={ui.muted}>
        The report has the counts as they are now. For densities and totals, first{" "}
        <Link to="../numbers">give a scale and do the audit</Link>.
      </p>
      <UnfinishedReview volume={volume} />
      <Reports volume={volume} level={level} />
    </main>
  );
}
