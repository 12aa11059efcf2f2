import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { type FormEvent, useRef, useState } from "react";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import {
  forecastQuery,
  jobsQuery,
  modelsQuery,
  queryClient,
  tallyQuery,
  volumesQuery,
} from "../../lib/api/queries";
import { notify } from "../../lib/ui/notices";
import { cx, ui } from "../../lib/ui/styles";
import { classifierName, classifiersQuery, isOfImages } from "../classification/queries";
import { LevelOptions } from "../labels/levels";
import { useTree } from "../labels/queries";
import { modelName } from "../models/Models";
import { Cost } from "./Cost";
import nextStyles from "./Next.module.css";

const FIELDS = {
  min_size_px: "Smallest animal, in pixels across",
  max_size_px: "Largest animal, in pixels across",
  subset_size: "Images to propose on at first",
  training_steps: "Training steps",
} satisfies Partial<Record<keyof Schemas["JobSettings"], string>>;

type SettingsSchema = {
  defaults: Record<string, number>;
  detector: { default: string; "x-titles": Record<string, string> };
};

/** Reads the defaults and the detectors from the API's description, so that no list is kept here. */
const settingsSchemaQuery = queryOptions({
  queryKey: ["job settings"],
  async queryFn(): Promise<SettingsSchema> {
    const { schemas } = (await (await fetch("openapi.json")).json()).components;
    return {
      defaults: schemas.NewJob.properties.settings.default,
      detector: schemas.JobSettings.properties.detector,
    };
  },
  staleTime: "static",
});

type Start = Omit<Schemas["NewJob"], "volume_id">;

/** Returns the ways to start a job, by the names under which they are offered. */
function useStarts(volumeId: number): Map<string, Start> {
  const { data: volumes = [] } = useQuery(volumesQuery);
  const { data: models = [] } = useQuery(modelsQuery);
  const { data: classifiers = [] } = useQuery(classifiersQuery);
  const { data: tally } = useQuery(tallyQuery(volumeId));
  const starts = new Map<string, Start>([["Whatever stands out", { start: "novelty" }]]);
  if (tally?.accepted) starts.set("This volume’s annotations", { start: "annotations" });
  for (const model of models) starts.set(modelName(model), { start: "model", model_id: model.id });
  for (const classifier of classifiers.filter(isOfImages)) {
    starts.set(`Saliency: ${classifierName(classifier)}`, {
      start: "saliency",
      model_id: classifier.id,
    });
  }
  for (const { id, name } of volumes.filter((other) => other.id !== volumeId)) {
    starts.set(`Annotations of volume ${id}, ${name}`, {
      start: "annotations",
      source_volume_id: id,
    });
  }
  return starts;
}

const FIRST_STEPS = {
  novelty: "Let Benthoscope find what stands out from the seabed. You then pick the animals.",
  annotations: "Train a detector on these annotations, and let it search the images.",
  model: "Let this detector search the images.",
  saliency: "Let this classifier show where in each image its class lies.",
};
const CONTINUOUS_STEPS = {
  ...FIRST_STEPS,
  novelty: "You pick the animals among what stands out, and a detector learns to find the rest.",
  annotations: "A detector learns from these annotations, and you review what it finds.",
  model: "This detector searches the images, and goes on learning as you review its finds.",
};
const ESTIMATES = { novelty: "propose", annotations: "train", model: "search" } as const;
const ACTIONS = {
  novelty: "Find what stands out",
  annotations: "Train and search",
  model: "Search",
  saliency: "Propose from saliency",
};

/** The class whose saliency a job follows. */
function SoughtLabel({ classifierId }: { classifierId?: number | null }) {
  const tree = useTree();
  const classifier = useQuery(classifiersQuery).data?.find(({ id }) => id === classifierId);
  const labels = new Set(classifier?.manifest.labels.flatMap((name) => tree.find(name) ?? []));
  return (
    <label className={cx(ui.row, ui.start)}>
      Look for
      <select name="label_id">
        <option value="">each image’s dominant class</option>
        {[...labels].map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

/**
 * Lists the detectors. The default has an empty value, like every setting that is left as it is.
 */
function DetectorOptions({ default: usual, "x-titles": titles }: SettingsSchema["detector"]) {
  const others = Object.keys(titles).filter((name) => name !== usual);
  return [usual, ...others].map((name) => (
    <option key={name} value={name === usual ? "" : name}>
      {titles[name]?.replace(/^./, (initial) => initial.toUpperCase())}
    </option>
  ));
}

export function NewJobForm({ volumeId, first }: { volumeId: number; first: boolean }) {
  const navigate = useNavigate();
  const { data: schema } = useQuery(settingsSchemaQuery);
  const { data: forecast } = useQuery(forecastQuery(volumeId));
  const starts = useStarts(volumeId);
  // The forecast is for the default settings.
  const [customised, setCustomised] = useState(false);
  const [chosen, choose] = useState("");
  const [continuous, setContinuous] = useState(true);
  const { start = "novelty", ...source } = starts.get(chosen) ?? {};
  // A second click may come before the button is disabled, or before the page has changed.
  const isSent = useRef(false);
  const create = useMutation({
    mutationFn: (job: Start) =>
      body(api.POST("/api/v1/jobs", { body: { ...job, volume_id: volumeId } })),
    onSuccess({ id }) {
      void queryClient.invalidateQueries(jobsQuery(volumeId));
      navigate(`/jobs/${id}`);
    },
    onError() {
      isSent.current = false;
    },
  });
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    // What is left empty keeps the server's default.
    const given = [...new FormData(event.currentTarget)].filter(([, value]) => value);
    const { level, detector, ...numeric } = Object.fromEntries(given);
    const { here, there, label_id, ...numbers } = Object.fromEntries(
      Object.entries(numeric).map(([name, value]) => [name, Number(value)]),
    );
    const settings = { ...numbers, level, detector, continuous } as Schemas["JobSettings"];
    if (!here !== !there) return notify("Give both heights, or neither.");
    if (isSent.current) return;
    isSent.current = true;
    create.mutate({
      start,
      ...source,
      label_id,
      settings,
      height_ratio: here && there ? here / there : 1,
    });
  }
  const height = (name: string, label: string) => (
    <label>
      {label} <input name={name} type="number" min={0.01} step="any" />
    </label>
  );
  return (
    <form
      className={first ? cx(ui.card, ui.next) : ui.stack}
      onSubmit={submit}
      onInput={({ currentTarget }) =>
        setCustomised([...new FormData(currentTarget).values()].some(Boolean))
      }
    >
      <div className={ui.row}>
        {first && <h2 className={nextStyles.title}>Next</h2>}
        <p className={ui.spacer}>
          {first
            ? (continuous ? CONTINUOUS_STEPS : FIRST_STEPS)[start]
            : "Another job starts afresh. Your annotations are kept."}
        </p>
        <button
          type="submit"
          className={first ? ui.primary : undefined}
          disabled={create.isPending || create.isSuccess}
        >
          {continuous ? "Start the review" : ACTIONS[start]}
          {!continuous && !customised && start !== "saliency" && (
            <Cost of={forecast?.[ESTIMATES[start]]} />
          )}
        </button>
      </div>
      {starts.size > 1 && (
        <label className={cx(ui.row, ui.start)}>
          Start from
          <select value={chosen} onChange={({ target }) => choose(target.value)}>
            {[...starts.keys()].map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
      )}
      {start === "saliency" && <SoughtLabel key={chosen} classifierId={source.model_id} />}
      {start !== "saliency" && Object.keys(source).length > 0 && (
        <p className={cx(ui.row, ui.start)}>
          If the camera’s height differs, in metres: {height("here", "here")}{" "}
          {height("there", "there")}
        </p>
      )}
      <details>
        <summary>Settings</summary>
        <div className={ui.settings}>
          {Object.entries(FIELDS).map(([name, label]) => (
            <label key={name}>
              {label}
              <input
                name={name}
                type="number"
                min={1}
                placeholder={schema?.defaults[name]?.toString()}
              />
            </label>
          ))}
          <label>
            Detector
            <select name="detector">{schema && <DetectorOptions {...schema.detector} />}</select>
          </label>
          <label>
            Level at which it learns labels
            <select name="level">
              <LevelOptions />
            </select>
          </label>
        </div>
        <p className={ui.advice}>
          <label>
            <input type="checkbox" onChange={({ target }) => setContinuous(!target.checked)} /> Go
            in four separate stages, and train only when I say so
          </label>
        </p>
      </details>
    </form>
  );
}
