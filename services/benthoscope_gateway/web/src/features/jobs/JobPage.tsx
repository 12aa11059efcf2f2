import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Job } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { useJob } from "../../lib/api/workspace";
import { counted, number } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { BulkPanel } from "../bulk/BulkPanel";
import { TrainingCurve } from "../models/TrainingCurve";
import { QueuePage } from "../review/continuous/QueuePage";
import { StagePage } from "../review/GridPage";
import { TaskProgress } from "../tasks/TaskProgress";
import { SkippedFiles } from "../volumes/SkippedFiles";
import { ContinuousPage } from "./ContinuousPage";
import { Effort } from "./Effort";
import { JobHeading } from "./JobHeading";
import styles from "./JobPage.module.css";
import { Next } from "./Next";
import { BESIDE, type Step } from "./nextStep";
import { useSteps } from "./useSteps";

const STAGE_NAMES = [
  "Find what stands out",
  "Pick the first animals",
  "Train a detector and search",
  "Review the detector’s finds",
];

/** What a job's own address shows. A continuous review leads straight to its queue. */
export function JobHome() {
  const job = useJob();
  return job.settings.continuous ? (
    <QueuePage aside={<BulkPanel job={job} />} />
  ) : (
    <StepsPage job={job} />
  );
}

export function CandidatesPage() {
  return <StagePage stage={4} aside={<BulkPanel job={useJob()} />} />;
}

export function JobPage() {
  const job = useJob();
  return job.settings.continuous ? <ContinuousPage job={job} /> : <StepsPage job={job} />;
}

/** The steps of a staged review, each with its state and what can be done there. */
function StepsPage({ job }: { job: Job }) {
  const { task } = job;
  const steps = useSteps(job);
  const { volume, tally, proposals, candidates, next } = steps;
  const isAnswering = can("annotator");
  // The next step's buttons stand at the top.
  const above = isAnswering ? [next, BESIDE[next]] : [];
  const button = (step: Step) => !above.includes(step) && steps.buttons[step];
  const together = (subject: "proposals" | "candidates") => (
    <Link
      className={ui.button}
      to={`/volumes/${job.volume_id}/triages?job=${job.id}&subject=${subject}`}
    >
      Share with a team
    </Link>
  );
  const isFinished = job.searched_images > 0 && job.reviewed_images === job.searched_images;
  const isDetecting = job.stage > 2;
  return (
    <main className={ui.page}>
      <JobHeading job={job} title="Review" />
      {isAnswering ? (
        <Next steps={steps} />
      ) : (
        <p className={ui.muted}>
          As a viewer you can follow this job and export its results. An annotator reviews and
          trains.
        </p>
      )}
      <ol className={styles.stages}>
        <Stage
          {...{ job, index: 1 }}
          summary={`${counted(proposals?.total ?? 0, "place")} proposed in ${counted(job.proposed_images, "image")}`}
          details={!isDetecting && <TaskProgress task={task} />}
        >
          {button("propose")}
          {isAnswering && job.model_id && job.queue_learns && !!proposals?.remaining && (
            <Link className={ui.button} to={`/jobs/${job.id}/sweep`}>
              Show unusual objects
            </Link>
          )}
        </Stage>
        <Stage
          {...{ job, index: 2 }}
          summary={
            job.model_id && proposals
              ? `${number(proposals.total - proposals.remaining)} of ${counted(proposals.total, "place")} answered${tally?.unrefined ? `. The volume has ${counted(tally.unrefined, "shape")} to fit` : ""}`
              : tally?.accepted
                ? `${number(tally.accepted)} accepted, of which ${number(tally.unrefined)} not fitted yet`
                : "Nothing accepted yet"
          }
        >
          {can("admin") && !!proposals?.total && together("proposals")}
          {button("proposals")}
          {button("refine")}
        </Stage>
        <Stage
          {...{ job, index: 3 }}
          summary={
            job.model_id
              ? `The latest detector has searched ${counted(job.searched_images, "image")}`
              : "It learns from what you accept and reject, then searches the images"
          }
          details={
            <>
              {isDetecting && <TaskProgress task={task} />}
              {task.losses.length > 1 && (
                <TrainingCurve
                  losses={task.losses}
                  steps={task.phase === "train" ? task.total : undefined}
                />
              )}
            </>
          }
        >
          {button("search")}
          {button("train")}
        </Stage>
        <Stage
          {...{ job, index: 4, isFinished }}
          summary={
            candidates
              ? `${counted(candidates.total, "find")}, ${number(candidates.remaining)} not answered yet${isFinished ? ". The review is finished" : ""}`
              : "There are none until a detector has searched"
          }
        >
          {can("admin") && !!candidates?.total && together("candidates")}
          {button("candidates")}
          {next !== "wait" && button("finish")}
        </Stage>
      </ol>
      {task.state === "succeeded" && task.notes.length > 0 && (
        <>
          <p className={ui.muted}>
            Notes from the job’s last run. They leave out what you have accepted since.
          </p>
          <Notes notes={task.notes} />
        </>
      )}
      <BulkPanel job={job} />
      <Effort job={job} />
      {volume?.task && volume.task.state !== "succeeded" && (
        <div className={ui.card}>
          <TaskProgress task={volume.task} />
        </div>
      )}
      {volume && <SkippedFiles volume={volume} />}
    </main>
  );
}

type StageProps = {
  job: Job;
  /** From 1, as the job's `stage` is. */
  index: number;
  isFinished?: boolean;
  summary: string;
  details?: ReactNode;
  /** Its buttons. */
  children: ReactNode;
};

function Stage({ job, index, isFinished, summary, details, children }: StageProps) {
  const isDone = index < job.stage || (index === job.stage && isFinished);
  const isCurrent = index === job.stage && !isDone;
  const isSaliency = index === 1 && job.classifier_id;
  return (
    <li
      className={cx(ui.card, isCurrent && styles.current)}
      aria-current={isCurrent ? "step" : undefined}
    >
      <div className={ui.row}>
        <span className={styles.step}>{isDone ? "✓" : index}</span>
        <div className={ui.spacer}>
          <h2>{isSaliency ? "Propose from saliency maps" : STAGE_NAMES[index - 1]}</h2>
          <p className={ui.muted}>{summary}</p>
        </div>
        {children}
      </div>
      {details}
    </li>
  );
}
