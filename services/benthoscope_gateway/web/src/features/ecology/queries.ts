import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { COUNTS } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";

export type Summary = Schemas["Summary"];
export type Abundance = Schemas["Abundance"];

export const summaryQuery = (
  { id, task }: Schemas["Volume"],
  level: string | null,
  precision: number,
) =>
  queryOptions({
    queryKey: [COUNTS, "summary", id, level, precision, task?.id, task?.state],
    queryFn: async () => {
      await saved();
      return body(
        api.GET("/api/v1/volumes/{volume_id}/summary", {
          params: { path: { volume_id: id }, query: { level, precision } },
        }),
      );
    },
    placeholderData: keepPreviousData,
    // Figures from an earlier visit would pass for current ones.
    gcTime: 0,
  });

/**
 * All animals first, unless the survey is of other things, such as burrows. At the level "object",
 * animals have no finer rows. `at` is a row's index among the summary's labels.
 */
export function rowsOf({ all, labels, level }: Summary) {
  const hasAnimals = all.found > 0 || !labels[0]?.found;
  const finer = labels
    .map((row, at) => ({ ...row, key: `${row.label_id}`, at }))
    .filter(({ label_id }) => level !== "object" || label_id !== null);
  return [...(hasAnimals ? [{ ...all, key: "all", at: undefined }] : []), ...finer];
}
