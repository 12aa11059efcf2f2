import { useOutletContext } from "react-router";
import type { Job } from "./client";

/** The volume that a view works on, and the job if it is one of a job's views. */
export type Place = {
  volumeId: number;
  job?: Job;
  /** What the addresses of its sibling views start with. */
  path: string;
};

export const usePlace = () => useOutletContext<Place>();

/** Only for the views that a volume does not have. */
export const useJob = () => usePlace().job as Job;
