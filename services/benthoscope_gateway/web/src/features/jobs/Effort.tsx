import { useQuery } from "@tanstack/react-query";
import type { Job } from "../../lib/api/client";
import { effortQuery } from "../../lib/api/queries";
import { counted, duration } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";

export function Effort({ job }: { job: Job }) {
  const { data: effort } = useQuery(effortQuery(job));
  const looks = effort ? effort.proposal_views + effort.candidate_views : 0;
  if (!effort || !looks) return null;
  const { low, high } = effort.modelled_seconds;
  return (
    <p className={ui.muted}>
      {counted(looks, "look")} and {counted(effort.corrections, "refined circle")} so far. Modelled
      on the MAIA paper’s timings, that is {duration(low)} to {duration(high)}, against{" "}
      {duration(effort.modelled_seconds_by_hand)} for {counted(effort.images, "image")} by hand.
    </p>
  );
}
