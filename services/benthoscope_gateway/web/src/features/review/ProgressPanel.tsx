import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import type { Job, Schemas, Stage } from "../../lib/api/client";
import { isActive, progressQuery } from "../../lib/api/queries";
import { number, percent } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { FewExamples } from "./FewExamples";

// She clicks the animals first, so the answers of less than a page are nearly all hits.
const TELLING_ANSWERS = 60;

const ADVICE: Record<Stage, Partial<Record<Schemas["Advice"], string>>> = {
  2: {
    too_few: "Accept more before you train: 100 at least, and up to 600.",
    keep_going: "Training would work now. More examples, up to 600, will make it better.",
    train: "Training is worth starting now.",
  },
  4: {
    keep_going: "These finds are still worth going through.",
    train: "Another round would find more in fewer looks.",
    enough_rounds: "Another round is not worth it.",
  },
};

export function adviceOn(stage: Stage, { advice, remaining }: Schemas["ReviewProgress"]) {
  const words = ADVICE[stage][advice] ?? "";
  if (stage === 2 || advice === "keep_going") return words;
  return `${remaining ? "Animals now come slowly." : "No finds are left."} ${words}`;
}

export function ProgressPanel({ job, stage }: { job: Job; stage: Stage }) {
  const { data: progress } = useQuery(progressQuery(job, stage));
  const hitRate = progress?.recent_hit_rate ?? null;
  const goesOn = progress?.advice === "too_few" || progress?.advice === "keep_going";
  return (
    <section>
      <h2>Progress</h2>
      <dl>
        {progress && hitRate !== null && progress.recent_answers >= TELLING_ANSWERS && (
          <>
            <dt>Hits in the last {progress.recent_answers}</dt>
            <dd>{percent(hitRate)}</dd>
          </>
        )}
        <dt>Not answered yet</dt>
        <dd>{progress ? number(progress.remaining) : "–"}</dd>
      </dl>
      {progress && (stage === 4 ? !isActive(job.task) : job.round === 0) && (
        <p className={goesOn ? ui.advice : cx(ui.advice, ui.ready)}>
          {adviceOn(stage, progress)}{" "}
          {!goesOn && <Link to={`/jobs/${job.id}`}>See the next step</Link>}
        </p>
      )}
      <FewExamples volumeId={job.volume_id} />
    </section>
  );
}
