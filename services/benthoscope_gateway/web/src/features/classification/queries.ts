import { queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { isActive, POLL_MS, queryClient } from "../../lib/api/queries";

export const namingQuery = (volume_id: number) =>
  queryOptions({
    queryKey: ["naming", volume_id],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/naming", { params: { path: { volume_id } } })),
    refetchInterval: ({ state }) => isActive(state.data?.task) && POLL_MS,
  });

/** Once a task has been started on the volume. */
export const followNaming = (volumeId: number) =>
  queryClient.invalidateQueries(namingQuery(volumeId));

// The client's own type for a reply has arrays in place of tuples.
export const classifiersQuery = queryOptions({
  queryKey: ["classifiers"],
  queryFn: () =>
    everyItem((query) => api.GET("/api/v1/classifiers", { params: { query } })) as Promise<
      Schemas["Classifier"][]
    >,
});

export const classifierName = ({ id, manifest }: Schemas["Classifier"]) =>
  `Classifier ${id}, from ${manifest.provenance.volume}`;

export const isOfImages = ({ manifest }: Schemas["Classifier"]) =>
  manifest.describer === "resnet50-images-1";
