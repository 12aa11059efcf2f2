import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { COUNTS } from "../../../lib/api/queries";
import { saved } from "../../../lib/outbox";
import { inSurvey, type Survey } from "../queries";

export type SubstrateMap = Schemas["SubstrateMap"];
export type Densities = Schemas["SubstrateDensities"];
export type Levels = { level: string | null; substrate_level: string | null };

export const mapQuery = ({ id, task }: Survey, image_id: number, level: string | null) =>
  queryOptions({
    queryKey: [COUNTS, "substrate map", id, image_id, level, task?.id, task?.state],
    queryFn: () =>
      body(
        api.GET("/api/v1/cover-surveys/{survey_id}/images/{image_id}/map", {
          params: { path: { survey_id: id, image_id }, query: { level } },
        }),
      ),
    placeholderData: (earlier) => (earlier?.image_id === image_id ? earlier : undefined),
  });

export const densitiesQuery = ({ task }: Schemas["Volume"], surveyId: number, query: Levels) =>
  queryOptions({
    queryKey: [COUNTS, "substrates", surveyId, query, task?.id, task?.state],
    async queryFn() {
      await saved();
      const params = { ...inSurvey(surveyId), query };
      return body(api.GET("/api/v1/cover-surveys/{survey_id}/substrates", { params }));
    },
    placeholderData: keepPreviousData,
    // Figures from an earlier visit would pass for current ones.
    gcTime: 0,
  });
