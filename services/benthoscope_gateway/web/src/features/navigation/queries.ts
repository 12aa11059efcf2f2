import { keepPreviousData, queryOptions } from "@tanstack/react-query";
import { api, body, everyItem, type Schemas } from "../../lib/api/client";
import { COUNTS } from "../../lib/api/queries";
import { saved } from "../../lib/outbox";

export type Log = Schemas["NavigationLog"];
export type Options = Schemas["LogOptions"];
export type Preview = Schemas["LogPreview"];
export type Size = Schemas["SegmentSize"];

export const inLog = ({ volume_id, id }: Log) => ({ volume_id, log_id: id });

export const logsQuery = (volume_id: number) =>
  queryOptions({
    queryKey: ["navigation logs", volume_id],
    queryFn: () =>
      everyItem((query) =>
        api.GET("/api/v1/volumes/{volume_id}/navigation-logs", {
          params: { path: { volume_id }, query },
        }),
      ),
  });

/** Without a size, it is the one that the volume's report has. */
export const segmentsQuery = ({ id, task }: Schemas["Volume"], level: string | null, size?: Size) =>
  queryOptions({
    queryKey: [COUNTS, "segments", id, level, size, task?.id, task?.state],
    async queryFn() {
      await saved();
      const params = { path: { volume_id: id }, query: { level, ...size } };
      return body(api.GET("/api/v1/volumes/{volume_id}/segments", { params }));
    },
    placeholderData: keepPreviousData,
    // Figures from an earlier visit would pass for current ones.
    gcTime: 0,
  });
