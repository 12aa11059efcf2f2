import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Job, Schemas, Stage } from "../../lib/api/client";
import { isActive, progressQuery } from "../../lib/api/queries";
import { number, percent } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";

const ADVICE: Record<Stage, Partial<Record<Schemas["Advice"], string>>> = {
  2: {
    too_few: "Accept more before you train: 100 at least, and up to 600.",
    keep_going: "Training would work now, but you still find animals quickly. Go on up to 600.",
    train: "Training is worth starting now.",
  },
  4: {
    keep_going: "These candidates are still worth going through.",
    train: "Another round would find more in fewer looks.",
    enough_rounds: "Another round is not worth it.",
  },
};

export function adviceOn(stage: Stage, { advice, remaining }: Schemas["ReviewProgress"]) {
  const words = ADVICE[stage][advice] ?? "";
  if (stage === 2 || advice === "keep_going") return words;
  return `${remaining ? "Animals now come slowly." : "No candidates are left."} ${words}`;
}

export function ProgressPanel({ job, stage }: { job: Job; stage: Stage }) {
  const { data: progress } = useQuery(progressQuery(job, stage));
  const hitRate = progress?.recent_hit_rate ?? null;
  const goesOn = progress?.advice === "too_few" || progress?.advice === "keep_going";
  return (
    <section>
      <h2>Progress</h2>
      <dl>
        <dt>Hits in the last {progress?.recent_answers || "answers"}</dt>
        <dd>{hitRate === null ? "–" : percent(hitRate)}</dd>
        {typeof progress?.expected_accepts === "number" && (
          <>
            <dt>Expected in the next {progress.next_answers}</dt>
            <dd>{progress.expected_accepts}</dd>
          </>
        )}
        <dt>Not answered yet</dt>
        <dd>{progress ? number(progress.remaining) : "–"}</dd>
      </dl>
      {progress && (stage === 4 ? !isActive(job.task) : job.round === 0) && (
        <p className={goesOn ? ui.advice : cx(ui.advice, ui.ready)}>
          {adviceOn(stage, progress)} {!goesOn && <Link to={`/jobs/${job.id}`}>Go to the job</Link>}
        </p>
      )}
    </section>
  );
}
