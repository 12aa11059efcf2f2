import { useQuery } from "@tanstack/react-query";
import { create } from "zustand";
import type { Job } from "../../lib/api/client";
import { jobsQuery } from "../../lib/api/queries";

/** Holds the id of the job that this tab last opened, by volume id. */
const useOpened = create<Record<number, number | undefined>>(() => ({}));

export function noteOpenJob({ id, volume_id }: Job): void {
  useOpened.setState({ [volume_id]: id });
}

/** Returns the job that a volume's review goes on with: the one last opened, or else the latest. */
export function useCurrentJob(volumeId: number) {
  const query = useQuery(jobsQuery(volumeId));
  const openedId = useOpened((all) => all[volumeId]);
  return { query, job: query.data?.find(({ id }) => id === openedId) ?? query.data?.at(-1) };
}
