import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../api/client";
import { COUNTS } from "../api/queries";
import { marksSaved } from "../audit/drafts";
import { saved } from "../verdicts/outbox";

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
      await Promise.all([saved(), marksSaved()]);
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

/** All animals first. At the level "object" there is nothing finer. */
export const rowsOf = ({ all, labels, level }: Summary) =>
  [all, ...(level === "object" ? [] : labels)].map((row) => ({
    ...row,
    key: row === all ? "all" : `${row.label_id}`,
  }));
