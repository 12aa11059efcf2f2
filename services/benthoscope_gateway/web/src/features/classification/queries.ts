import { queryOptions } from "@tanstack/react-query";
import { api, everyItem, type Schemas } from "../../lib/api/client";
import { classificationQuery, queryClient } from "../../lib/api/queries";

/** Reads the volume's classification anew. Call it after starting a task. */
export const followClassification = (volumeId: number) =>
  queryClient.invalidateQueries(classificationQuery(volumeId));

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
