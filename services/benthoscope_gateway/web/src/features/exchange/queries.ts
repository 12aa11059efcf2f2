import { queryOptions } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";

export const exportFormatsQuery = queryOptions({
  queryKey: ["export formats"],
  queryFn: () => body(api.GET("/api/v1/export-formats")),
  staleTime: "static",
});

export const isOfASurvey = ({ content }: Schemas["ExportFormat"]) =>
  content === "sample_points" || content === "cover";

export const importFormatsQuery = queryOptions({
  queryKey: ["import formats"],
  queryFn: () => body(api.GET("/api/v1/import-formats")),
  staleTime: "static",
});
