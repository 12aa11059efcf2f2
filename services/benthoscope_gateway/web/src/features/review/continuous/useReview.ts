import { useQuery } from "@tanstack/react-query";
import type { Job } from "../../../lib/api/client";
import { progressQuery } from "../../../lib/api/queries";
import { aimOf, stateOf, wordsFor } from "./standing";

export type Review = NonNullable<ReturnType<typeof useReview>>;

/** Returns where a continuous review stands, once that is known. */
export function useReview(job: Job) {
  const { data: progress } = useQuery(progressQuery(job));
  if (!progress) return undefined;
  const [title, advice] = wordsFor({ job, progress }, aimOf(job));
  return { job, progress, state: stateOf({ job, progress }), title, advice };
}
