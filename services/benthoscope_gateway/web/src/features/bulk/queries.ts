import { queryOptions } from "@tanstack/react-query";
import { api, body, type Job, type Schemas } from "../../lib/api/client";
import { COUNTS, readAnew } from "../../lib/api/queries";
import { counted } from "../../lib/ui/format";
import type { Tree } from "../labels/tree";

export type Check = Schemas["BulkCheck"];

export const bulkQuery = (job: Job) =>
  queryOptions({
    // The end of a search may bring an offer.
    queryKey: [COUNTS, "bulk", job.id, job.model_id, job.task.id, job.task.state],
    queryFn: () =>
      body(api.GET("/api/v1/jobs/{job_id}/bulk", { params: { path: { job_id: job.id } } })),
    // A new task must not take the page of the sample away while the status is read again.
    placeholderData: (earlier, query) => (query?.queryKey[2] === job.id ? earlier : undefined),
    enabled: job.model_id !== null,
  });

export const rereadBulk = () => readAnew([COUNTS, "bulk"]);

export const inCheck = ({ id }: Check) => ({ check_id: id });

export const isOpen = ({ state }: Check) => state === "open";

export const hasAccepted = ({ state }: Check) =>
  state === "accepting" || state === "accepted" || state === "taking_back";

/** Formats a share with one decimal at most, rounded down so that a bound claims no more. */
export const share = (value: number) => `${Math.floor(1000 * value + 1e-6) / 10}%`;

export const boundOf = ({ precision_bound, confidence }: Check) =>
  `At least ${share(precision_bound ?? 0)} are right, with ${share(confidence)} confidence.`;

/** Counts the animals of a check's label, as in "1,200 animals (burrow)". A track is one. */
export const animalsOf = (tree: Tree, count: number, labelId?: number | null, noun = "animal") =>
  `${counted(count, noun)}${labelId ? ` (${tree.name(labelId)})` : ""}`;

export const waitingOf = (tree: Tree, { candidates, label_id }: Schemas["BulkStatus"]) =>
  animalsOf(tree, candidates, label_id, "possible animal");
