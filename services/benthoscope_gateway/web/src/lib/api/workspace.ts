import { useOutletContext } from "react-router";
import type { Job } from "./client";

/** The volume that a view works on, and the job if it is one of a job's views. */
export type Workspace = {
  volumeId: number;
  job?: Job;
  /** What the addresses of its sibling views start with. */
  path: string;
};

export const useWorkspace = () => useOutletContext<Workspace>();

/** For what also shows on a project's pages, where there is no workspace. */
export const useWorkspaceIfAny = () => useOutletContext<Workspace | undefined>();

/** Returns what the addresses of a volume's views start with. A job's view leads to the job's. */
export const pathTo = (volumeId: number, from?: Workspace) => from?.path ?? `/volumes/${volumeId}`;

/** Returns the job. Use it only in the views that exist for jobs alone. */
export const useJob = () => useWorkspace().job as Job;
