import { queryOptions } from "@tanstack/react-query";
import { api, everyItem, type Schemas } from "../../lib/api/client";
import { namingQuery, queryClient } from "../../lib/api/queries";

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
