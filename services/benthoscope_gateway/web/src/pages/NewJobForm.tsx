import { queryOptions, useMutation, useQuery } from "@tanstack/react-query";
import type { FormEvent } from "react";
import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../api/client";

const FIELDS = {
  min_size_px: "Smallest animal, in pixels across",
  max_size_px: "Largest animal, in pixels across",
  subset_size: "Images to propose on at first",
  training_steps: "Training steps",
} satisfies Partial<Record<keyof Schemas["JobSettings"], string>>;

const defaultsQuery = queryOptions({
  queryKey: ["defaults"],
  queryFn: async (): Promise<Record<string, number>> => {
    const document = await (await fetch("openapi.json")).json();
    return document.components.schemas.NewJob.properties.settings.default;
  },
  staleTime: "static",
});

export function NewJobForm({ volumeId, first }: { volumeId: number; first: boolean }) {
  const navigate = useNavigate();
  const { data: defaults } = useQuery(defaultsQuery);
  const start = useMutation({
    mutationFn: (settings: Schemas["JobSettings"]) =>
      body(api.POST("/api/v1/jobs", { body: { volume_id: volumeId, settings } })),
    onSuccess: ({ id }) => navigate(`/jobs/${id}`),
  });
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    // What is left empty keeps the server's default.
    const given = [...new FormData(event.currentTarget)].filter(([, value]) => value);
    start.mutate(Object.fromEntries(given.map(([name, value]) => [name, Number(value)])));
  }
  return (
    <form className={first ? "card next" : "card"} onSubmit={submit}>
      <div className="row">
        <p className="spacer">
          {first
            ? "The images are ready. Next, Benthoscope looks for whatever stands out from the seabed."
            : "Another job can look for animals of another size. Your annotations are kept."}
        </p>
        <button type="submit" className={first ? "primary" : undefined} disabled={start.isPending}>
          {first ? "Find what stands out" : "Start another job"}
        </button>
      </div>
      <details>
        <summary>Settings</summary>
        <div className="settings">
          {Object.entries(FIELDS).map(([name, label]) => (
            <label key={name}>
              {label}
              <input name={name} type="number" min={1} placeholder={defaults?.[name]?.toString()} />
            </label>
          ))}
        </div>
      </details>
    </form>
  );
}
