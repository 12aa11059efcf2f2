import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Job, Schemas, Stage } from "../api/client";
import { progressQuery } from "../api/queries";
import { number, percent } from "../ui/format";

export const ADVICE: Record<Schemas["Advice"], string> = {
  too_few: "Accept more before you train: 100 at least, and up to 600.",
  keep_going: "Training would work now, but you still find animals quickly. Go on up to 600.",
  train: "Training is worth starting now.",
};

export function ProgressPanel({ job, stage }: { job: Job; stage: Stage }) {
  const { data: progress } = useQuery(progressQuery(job, stage));
  const hitRate = progress?.recent_hit_rate ?? null;
  return (
    <section>
      <h2>Progress</h2>
      <dl>
        <dt>Hits in the last {progress?.recent_answers || "answers"}</dt>
        <dd>{hitRate === null ? "–" : percent(hitRate)}</dd>
        <dt>Not answered yet</dt>
        <dd>{progress ? number(progress.remaining) : "–"}</dd>
      </dl>
      {progress && stage === 2 && job.round === 0 && (
        <p className={progress.advice === "train" ? "advice ready" : "advice"}>
          {ADVICE[progress.advice]}{" "}
          {progress.advice !== "too_few" && <Link to={`/jobs/${job.id}`}>Go to training</Link>}
        </p>
      )}
    </section>
  );
}
