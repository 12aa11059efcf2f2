/** What the pages read from the server. */

import {
  keepPreviousData,
  MutationCache,
  QueryClient,
  type QueryKey,
  queryOptions,
} from "@tanstack/react-query";
import { notify } from "../ui/notices";
import { api, body, everyItem, type Schemas, type Stage } from "./client";
import { hasStatus, isTransient } from "./errors";
import { sparingly } from "./sparingly";

export const queryClient = new QueryClient({
  defaultOptions: {
    // At sea the browser thinks that it is offline, while the server is on this very machine.
    queries: {
      networkMode: "always",
      // After a 401, the next try waits until she has signed in again.
      retry: (_, error) => isTransient(error) || hasStatus(error, 401),
      retryDelay: 1000,
    },
    mutations: { networkMode: "always" },
  },
  mutationCache: new MutationCache({
    onError(error, _variables, _result, { meta }) {
      if (!meta?.showsError) notify(error.message);
    },
  }),
});

/** Reads queries anew after a change, and resolves once the pages show the result. */
export async function readAnew(queryKey: QueryKey): Promise<void> {
  // A first fetch that is under way would not be repeated, and may be from before the change.
  await queryClient.cancelQueries({ queryKey });
  await queryClient.invalidateQueries({ queryKey });
}

export function isActive(task?: Schemas["Task"] | null): boolean {
  return task?.state === "queued" || task?.state === "running";
}

export const POLL_MS = 700;
const IDLE_POLL_MS = 5000;
const inVolume = (volume_id: number) => ({ volume_id });

export const volumesQuery = queryOptions({
  queryKey: ["volumes"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/volumes", { params: { query } })),
});

export const volumeQuery = (id: number) =>
  queryOptions({
    queryKey: ["volumes", id],
    queryFn: () => body(api.GET("/api/v1/volumes/{volume_id}", { params: { path: inVolume(id) } })),
    refetchInterval: ({ state }) => isActive(state.data?.task) && POLL_MS,
  });

export const skippedQuery = (volume: Schemas["Volume"]) =>
  queryOptions({
    queryKey: ["volumes", volume.id, "skipped", volume.skipped_count, volume.unsent_count],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/skipped", {
          params: { path: inVolume(volume.id), query },
        }),
      ),
  });

export const imagesQuery = (volumeId: number, name = "") =>
  queryOptions({
    queryKey: ["volumes", volumeId, "images", name],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/images", {
          params: { path: inVolume(volumeId), query: { limit: 12, name: name || undefined } },
        }),
      ),
  });

export const imageQuery = (image_id: number) =>
  queryOptions({
    queryKey: ["images", image_id],
    queryFn: async () => {
      const params = { path: { image_id } };
      const [image, neighbours] = await Promise.all([
        body(api.GET("/api/v1/images/{image_id}", { params })),
        body(api.GET("/api/v1/images/{image_id}/neighbours", { params })),
      ]);
      return { ...image, ...neighbours };
    },
  });

export const zonesQuery = (volumeId: number) =>
  queryOptions({
    queryKey: ["zones", volumeId],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/zones", {
          params: { path: inVolume(volumeId), query },
        }),
      ),
  });

export const folderQuery = (path: string | null) =>
  queryOptions({
    queryKey: ["folders", path],
    queryFn: () => body(api.GET("/api/v1/folders", { params: { query: { path } } })),
  });

export const jobsQuery = (volume_id: number) =>
  queryOptions({
    queryKey: ["jobs", "of volume", volume_id],
    queryFn: () =>
      everyItem((query) => api.GET("/api/v1/jobs", { params: { query: { ...query, volume_id } } })),
  });

export const jobQuery = (job_id: number) =>
  queryOptions({
    queryKey: ["jobs", job_id],
    queryFn: () => body(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id } } })),
    // Anyone's verdicts can set a continuous review to work.
    refetchInterval: ({ state: { data: job } }) =>
      isActive(job?.task) ? POLL_MS : !!job?.settings.continuous && IDLE_POLL_MS,
  });

/** Queries under this key change with every verdict. */
export const COUNTS = "counts";

const RECOUNT_MS = 400;

/** Reads the counts anew after a moment, so that the next page of patches is fetched first. */
export const recountSoon = sparingly(
  () =>
    Promise.all([
      queryClient.invalidateQueries({ queryKey: [COUNTS] }),
      queryClient.invalidateQueries({
        queryKey: ["jobs"],
        predicate: ({ state }) => !!(state.data as Partial<Schemas["Job"]>)?.settings?.continuous,
      }),
    ]),
  RECOUNT_MS,
);

export const tallyQuery = (volumeId: number, level: string | null = null) =>
  queryOptions({
    queryKey: [COUNTS, "tally", volumeId, level],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/tally", {
          params: { path: inVolume(volumeId), query: { level } },
        }),
      ),
  });

/** Without a stage, it is of a continuous review's one queue. */
export const progressQuery = (job: Schemas["Job"], stage?: Stage) =>
  queryOptions({
    queryKey: [COUNTS, "progress", job.id, stage, job.task.id, job.task.state],
    queryFn: () =>
      body(
        api.GET("/api/v1/jobs/{job_id}/progress", {
          params: { path: { job_id: job.id }, query: { stage } },
        }),
      ),
    enabled: stage !== 4 || job.model_id !== null,
    // Its tasks come and go while she looks at the figures.
    placeholderData: stage ? undefined : keepPreviousData,
    refetchInterval: isActive(job.task) && 3 * POLL_MS,
  });

export const effortQuery = (job: Schemas["Job"]) =>
  queryOptions({
    queryKey: [COUNTS, "effort", job.id, job.task.state],
    queryFn: () =>
      body(api.GET("/api/v1/jobs/{job_id}/effort", { params: { path: { job_id: job.id } } })),
  });

export const forecastQuery = (volumeId: number, job?: Schemas["Job"]) =>
  queryOptions({
    queryKey: ["forecast", volumeId, job?.task.id, job?.task.state],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/forecast", {
          params: { path: inVolume(volumeId), query: { job_id: job?.id } },
        }),
      ),
  });

export const modelsQuery = queryOptions({
  queryKey: ["models"],
  queryFn: () => everyItem((query) => api.GET("/api/v1/models", { params: { query } })),
});

export const comparisonQuery = (volumeId: number) =>
  queryOptions({
    queryKey: ["comparison", volumeId],
    queryFn: () =>
      body(
        api.GET("/api/v1/volumes/{volume_id}/comparison", { params: { path: inVolume(volumeId) } }),
      ),
  });

export const classificationQuery = (volume_id: number) =>
  queryOptions({
    queryKey: ["classification", volume_id],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/naming", { params: { path: { volume_id } } })),
    refetchInterval: ({ state }) => isActive(state.data?.task) && POLL_MS,
  });
