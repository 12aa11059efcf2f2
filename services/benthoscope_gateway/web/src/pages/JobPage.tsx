import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { api, body, type Job, type Schemas } from "../api/client";
import { isActive, progressQuery, queryClient, tallyQuery, volumeQuery } from "../api/queries";
import { ADVICE } from "../grid/ProgressPanel";
import { counted, number } from "../ui/format";
import { saved } from "../verdicts/outbox";
import { useJob } from "./JobFrame";
import { SkippedFiles } from "./SkippedFiles";
import { TaskProgress } from "./TaskProgress";
import { TrainingCurve } from "./TrainingCurve";

export const STAGE_NAMES = [
  "Propose what stands out",
  "Pick the animals",
  "Train a detector and search",
  "Review its candidates",
];

type Step = "wait" | "retry" | "proposals" | "refine" | "train" | "candidates" | "export";
type Progress = Schemas["ReviewProgress"];

function nextStep(
  job: Job,
  tally: Schemas["Tally"],
  proposals: Progress,
  candidates?: Progress,
): [Step, string] {
  const { task } = job;
  if (isActive(task)) {
    if (task.phase === "propose" && task.done)
      return ["proposals", "The first proposals are in. You can start now."];
    if (task.phase === "search" && task.done)
      return ["candidates", "The first candidates are in. You can start now."];
    return ["wait", "Nothing to do just now. The work goes on if you close this page."];
  }
  if (task.state !== "succeeded")
    return ["retry", "The work has stopped. Retry goes on from where it was."];
  if (candidates?.remaining) return ["candidates", "Accept the candidates that show animals."];
  if (job.model_id)
    return ["export", "You have been through all candidates. Your annotations are ready."];
  if (proposals.advice !== "train") {
    return [
      "proposals",
      tally.accepted
        ? ADVICE[proposals.advice]
        : "Go through the proposals, and click the animals.",
    ];
  }
  if (tally.unrefined)
    return [
      "refine",
      "You have enough samples. Fit their circles, since the detector learns from them.",
    ];
  return ["train", ADVICE.train];
}

export function JobPage() {
  const job = useJob();
  const { task } = job;
  const { data: volume } = useQuery(volumeQuery(job.volume_id));
  const { data: tally } = useQuery(tallyQuery(job.volume_id));
  const { data: proposals } = useQuery(progressQuery(job, 2));
  const { data: candidates } = useQuery(progressQuery(job, 4));
  const params = { path: { job_id: job.id } };
  const onSuccess = () => queryClient.invalidateQueries();
  const train = useMutation({
    mutationFn: () => saved().then(() => body(api.POST("/api/v1/jobs/{job_id}/train", { params }))),
    onSuccess,
  });
  const extend = useMutation({
    mutationFn: () => body(api.POST("/api/v1/jobs/{job_id}/extend", { params, body: {} })),
    onSuccess,
  });

  const known = tally && proposals && (candidates || !job.model_id);
  const [next, advice] = known ? nextStep(job, tally, proposals, candidates) : ["wait", "…"];
  const style = (step: Step) => (step === next ? "button primary" : "button");
  const link = (step: Step, text: string) => (
    <Link className={style(step)} to={step}>
      {text}
    </Link>
  );
  const idle = !isActive(task) && !train.isPending && !extend.isPending;
  const detecting = job.stage > 2;
  const unproposed = volume ? volume.image_count - job.proposed_images : 0;

  function stage(index: number, summary: string, actions: ReactNode, details?: ReactNode) {
    const state = index < job.stage ? "done" : index === job.stage ? "current" : "later";
    return (
      <li className={`card ${state}`} aria-current={state === "current" ? "step" : undefined}>
        <div className="row">
          <span className="step">{state === "done" ? "✓" : index}</span>
          <div className="spacer">
            <h2>{STAGE_NAMES[index - 1]}</h2>
            <p className="muted">{summary}</p>
          </div>
          {actions}
        </div>
        {details}
      </li>
    );
  }
  return (
    <main className="page">
      <div className="card next row">
        <h1>Next</h1>
        <output className="spacer">{advice}</output>
        {next === "export" && link("export", "Export annotations")}
      </div>
      <ol className="stages">
        {stage(
          1,
          `${counted(proposals?.total ?? 0, "proposal")} from ${counted(job.proposed_images, "image")}`,
          idle && unproposed > 0 && (
            <button type="button" onClick={() => extend.mutate()}>
              Propose on more images
            </button>
          ),
          !detecting && <TaskProgress task={task} />,
        )}
        {stage(
          2,
          tally?.accepted
            ? `${number(tally.accepted)} accepted, of which ${number(tally.unrefined)} not refined yet`
            : "Nothing accepted yet",
          <>
            {!!proposals?.total && link("proposals", "Review proposals")}
            {!!tally?.unrefined && link("refine", "Refine circles")}
          </>,
        )}
        {stage(
          3,
          job.round
            ? `Round ${job.round}. Training again uses all your verdicts so far`
            : "It learns from what you accept and reject, then searches every image",
          idle && !!tally?.accepted && (
            <button type="button" className={style("train")} onClick={() => train.mutate()}>
              {job.round ? "Train again" : "Start training"}
            </button>
          ),
          <>
            {detecting && <TaskProgress task={task} />}
            {task.losses.length > 1 && (
              <TrainingCurve losses={task.losses} steps={job.settings.training_steps ?? 1} />
            )}
          </>,
        )}
        {stage(
          4,
          candidates
            ? `${counted(candidates.total, "candidate")}, ${number(candidates.remaining)} not answered yet`
            : "No candidates yet",
          !!candidates?.total && link("candidates", "Review candidates"),
        )}
      </ol>
      {volume?.task && volume.task.state !== "succeeded" && (
        <div className="card">
          <TaskProgress task={volume.task} />
        </div>
      )}
      {volume && <SkippedFiles volume={volume} />}
    </main>
  );
}
