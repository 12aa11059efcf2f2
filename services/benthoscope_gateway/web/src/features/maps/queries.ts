import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { session } from "../../lib/api/session";
import { saved } from "../../lib/outbox";

const inProject = () => ({ project_id: session().project?.id ?? 0 });
// These read every image, which is too much for each return to the window.
const RARELY = { refetchOnWindowFocus: false };

export const surveyMapQuery = (volume_id: number[]) =>
  queryOptions({
    queryKey: ["volumes", "map", volume_id],
    queryFn: ({ signal }) =>
      body(
        api.GET("/api/v1/projects/{project_id}/map", {
          params: { path: inProject(), query: { volume_id } },
          signal,
        }),
      ),
    ...RARELY,
  });

export const figuresQuery = (volume_id: number[], level: string | null, of: "counts" | "cover") =>
  queryOptions({
    queryKey: ["volumes", "map", volume_id, of, level],
    async queryFn() {
      await saved();
      const params = { path: inProject(), query: { volume_id, level } };
      return body(api.GET(`/api/v1/projects/{project_id}/map/${of}`, { params }));
    },
    ...RARELY,
  });

/** A few hundred of a volume's places, for its overview. */
export const pathMapQuery = ({ id, task }: Schemas["Volume"]) =>
  queryOptions({
    queryKey: ["volumes", id, "map", task?.state],
    queryFn: () =>
      body(api.GET("/api/v1/volumes/{volume_id}/map", { params: { path: { volume_id: id } } })),
    placeholderData: keepPreviousData,
  });
