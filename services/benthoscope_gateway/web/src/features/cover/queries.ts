import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { COUNTS, isActive, POLL_MS } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";
import { knownTree, reloadLabels } from "../labels/queries";

export type Survey = Schemas["CoverSurvey"];
export type Progress = Schemas["CoverProgress"];
/** Points, and the time at which they were asked for. Answers stored after it are newer. */
export type Fetched = { items: Schemas["SamplePoint"][]; askedAt: number };

export const inSurvey = (survey_id: number) => ({ path: { survey_id } });

export const coverPath = ({ id, volume_id }: Survey) => `/volumes/${volume_id}/cover/${id}`;

export const latestOf = (surveys: Survey[]) => surveys.toSorted((a, b) => a.id - b.id).at(-1);

export const surveysQuery = (volume_id: number) =>
  queryOptions({
    queryKey: [COUNTS, "cover surveys", volume_id],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/cover-surveys", {
          params: { path: { volume_id }, query },
        }),
      ),
  });

export const surveyQuery = (id: number) =>
  queryOptions({
    queryKey: [COUNTS, "cover survey", id],
    queryFn: () => body(api.GET("/api/v1/cover-surveys/{survey_id}", { params: inSurvey(id) })),
    refetchInterval: ({ state }) => isActive(state.data?.task) && 2 * POLL_MS,
  });

/** What changes a survey's figures, besides answers. */
const workOn = ({ task }: Survey) => [task?.id, task?.state, task?.phase];

export const progressQuery = (survey: Survey) =>
  queryOptions({
    queryKey: [COUNTS, "cover progress", survey.id, ...workOn(survey)],
    queryFn: () =>
      body(api.GET("/api/v1/cover-surveys/{survey_id}/progress", { params: inSurvey(survey.id) })),
    placeholderData: keepPreviousData,
  });

/** Reads the labels anew if the points have one that a colleague has just made. */
export async function withLabelsOf(points: Fetched["items"]): Promise<void> {
  const used = points.flatMap((point) => [point, ...point.suggestions]);
  if (used.some(({ label_id }) => label_id && !knownTree().get(label_id))) await reloadLabels();
}

/** Its suggestions stay as they are while the image is open, so that she confirms what she saw. */
export const imagePointsQuery = (survey_id: number, image_id: number, level: string | null) =>
  queryOptions({
    queryKey: ["cover points", survey_id, image_id, level],
    async queryFn() {
      const askedAt = performance.now();
      const params = { path: { survey_id, image_id }, query: { level } };
      const path = "/api/v1/cover-surveys/{survey_id}/images/{image_id}/points";
      const points = await body(api.GET(path, { params }));
      await withLabelsOf(points.items);
      return { ...points, askedAt };
    },
    staleTime: "static",
    gcTime: 0,
  });

// Figures from an earlier visit would pass for current ones.
const FIGURES = { placeholderData: keepPreviousData, gcTime: 0 };

export const resultQuery = (survey: Survey, level: string | null, precision: number) =>
  queryOptions({
    ...FIGURES,
    queryKey: [COUNTS, "cover", survey.id, level, precision, ...workOn(survey)],
    async queryFn() {
      await saved();
      const params = { ...inSurvey(survey.id), query: { level, precision } };
      return body(api.GET("/api/v1/cover-surveys/{survey_id}/cover", { params }));
    },
  });

const IMAGES_A_PAGE = 50;

export const imageCoverQuery = (survey: Survey, level: string | null, cursor?: string) =>
  queryOptions({
    ...FIGURES,
    queryKey: [COUNTS, "cover of images", survey.id, level, cursor, ...workOn(survey)],
    async queryFn() {
      await saved();
      const params = { ...inSurvey(survey.id), query: { level, cursor, limit: IMAGES_A_PAGE } };
      return body(api.GET("/api/v1/cover-surveys/{survey_id}/cover/images", { params }));
    },
  });
