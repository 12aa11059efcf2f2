import { useMutation, useQuery } from "@tanstack/react-query";
import { type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import { Link } from "react-router";
import { api, body, type Job } from "../../lib/api/client";
import {
  forecastQuery,
  isActive,
  progressQuery,
  queryClient,
  tallyQuery,
  volumeQuery,
} from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { saved } from "../../lib/outbox";
import { counted, number } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { FinishReview, mayFinish } from "../review/FinishReview";
import { Cost } from "./Cost";
import { imagesLeftOut, nextStep, type Step } from "./nextStep";

export type Steps = ReturnType<typeof useSteps>;

/** Returns where a job stands, its next step, and a button for each step that can be taken now. */
export function useSteps(job: Job) {
  const { data: volume } = useQuery(volumeQuery(job.volume_id));
  const { data: tally } = useQuery(tallyQuery(job.volume_id));
  const { data: proposals } = useQuery(progressQuery(job, 2));
  const { data: candidates } = useQuery(progressQuery(job, 4));
  const { data: forecast, refetch } = useQuery(forecastQuery(job.volume_id, job));
  useEffectOnChange(volume?.image_count, () => {
    void refetch();
    void queryClient.invalidateQueries({ queryKey: ["jobs"] });
  });
  const params = { path: { job_id: job.id } };
  const start = useMutation({
    mutationFn: (send: () => Promise<Job>) => saved().then(send),
    onSuccess: () => queryClient.invalidateQueries(),
  });

  const isKnown = tally && proposals && forecast && (candidates || !job.model_id);
  const standing = isKnown && {
    job,
    tally,
    proposals,
    candidates,
    unproposed: forecast.sweep.images,
  };
  const [next, advice] = standing ? nextStep(standing) : (["wait", "…"] as const);
  const isAnswering = can("annotator");
  const isIdle = isAnswering && !isActive(job.task) && !start.isPending;
  const style = (step: Step) => cx(ui.button, isAnswering && step === next && ui.primary);
  const link = (step: Step, to: string, text: string) => (
    <Link className={style(step)} to={to}>
      {text}
    </Link>
  );
  const button = (step: Step, send: () => Promise<Job>, text: ReactNode) =>
    isIdle && (
      <button
        type="button"
        className={style(step)}
        // Another button may have moved under the second click of a double click.
        onClick={({ detail }: MouseEvent) => detail < 2 && start.mutate(send)}
      >
        {text}
      </button>
    );
  const path = `/jobs/${job.id}`;
  // Once there is a detector, Stage I serves to sweep the rest for what it was never taught.
  const more = forecast?.[job.model_id ? "sweep" : "propose"];
  const unsearched = job.unsearched_images;
  const buttons: Record<Step, ReactNode> = {
    wait: null,
    propose:
      !!more?.images &&
      button(
        "propose",
        () =>
          body(api.POST("/api/v1/jobs/{job_id}/extend", { params, body: { images: more.images } })),
        <>
          Look in {counted(more.images, "more image")} {!job.classifier_id && <Cost of={more} />}
        </>,
      ),
    proposals:
      !!proposals?.total &&
      link("proposals", `${path}/proposals`, isAnswering ? "Pick the animals" : "See the patches"),
    draw: link("draw", `${path}/images`, "Open the images"),
    refine: isAnswering && !!tally?.unrefined && link("refine", `${path}/refine`, "Fit the shapes"),
    train:
      !!tally?.accepted &&
      button(
        "train",
        () => body(api.POST("/api/v1/jobs/{job_id}/train", { params })),
        <>
          {job.round ? "Train another round" : "Start training"} <Cost of={forecast?.train} />
        </>,
      ),
    search:
      unsearched > 0 &&
      button(
        "search",
        () => body(api.POST("/api/v1/jobs/{job_id}/search", { params })),
        <>
          {unsearched === job.skipped_images
            ? `Search ${counted(unsearched, "skipped image")} again`
            : `Search the other ${number(unsearched)}`}{" "}
          <Cost of={forecast?.search} />
        </>,
      ),
    candidates:
      !!candidates?.total &&
      link("candidates", `${path}/candidates`, isAnswering ? "Review its finds" : "See its finds"),
    finish: mayFinish(job) && <FinishReview job={job} />,
    results: link("results", `/volumes/${job.volume_id}/numbers`, "See the counts"),
    report: link("report", `/volumes/${job.volume_id}/report`, "Get the report"),
  };
  const leftOut = standing ? imagesLeftOut(standing, next) : "";
  return { volume, tally, proposals, candidates, next, advice, leftOut, buttons };
}

/** Runs `effect` when a value that was known changes. */
function useEffectOnChange(value: number | undefined, effect: () => void): void {
  const last = useRef(value);
  useEffect(() => {
    if (last.current !== undefined && last.current !== value) effect();
    last.current = value;
  });
}
