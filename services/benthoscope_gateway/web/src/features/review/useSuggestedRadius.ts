/** The radius that her corrections so far suggest for the circle that is due. */

import { useQuery } from "@tanstack/react-query";
import { useEffect, useMemo, useRef } from "react";
import { api, body, type Job } from "../../lib/api/client";
import { saved } from "../../lib/outbox";
import type { Region } from "../annotations/regions";

const ASK_EVERY = 5;

export function useSuggestedRadius(job: Job, queue: Region[], index: number): number | undefined {
  const known = useRef<Record<string, number>>({});
  const start = index - (index % ASK_EVERY);
  const region_ids = queue.slice(start, start + 3 * ASK_EVERY).map(({ id }) => id);
  const { data } = useQuery({
    queryKey: ["radii", job.id, region_ids],
    queryFn: async () => {
      await saved();
      const params = { path: { job_id: job.id } };
      return body(api.POST("/api/v1/jobs/{job_id}/radii", { params, body: { region_ids } }));
    },
    gcTime: 0,
  });
  useEffect(() => {
    Object.assign(known.current, data?.by_region_id);
  }, [data]);
  const id = queue[index]?.id ?? 0;
  // Read once, on arrival: a late reply must not change a circle just as she confirms it.
  return useMemo(() => known.current[id], [id]);
}
