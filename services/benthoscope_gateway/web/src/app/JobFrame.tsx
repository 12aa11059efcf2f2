import { useQuery } from "@tanstack/react-query";
import { Outlet, useParams } from "react-router";
import { jobQuery, volumeQuery } from "../lib/api/queries";
import { can } from "../lib/api/session";
import type { Workspace } from "../lib/api/workspace";
import { Pending } from "../lib/ui/states";
import { TopBar, Views } from "./TopBar";

const VIEWS = {
  "": "Job",
  proposals: "Proposals",
  refine: "Refine",
  candidates: "Candidates",
  annotations: "Annotations",
  images: "Images",
  export: "Export",
};

/** Puts the top bar and the job's tabs around each of a job's views. */
export function JobFrame() {
  const id = Number(useParams().jobId);
  const query = useQuery(jobQuery(id));
  const job = query.data;
  const { data: volume } = useQuery({ ...volumeQuery(job?.volume_id ?? 0), enabled: !!job });
  const views = Object.entries(VIEWS).filter(([view]) => view !== "refine" || can("annotator"));
  if (job) views.splice(-1, 0, [`/volumes/${job.volume_id}/names`, "Names"]);
  if (job) views.push([`/volumes/${job.volume_id}/numbers`, "Numbers"]);
  const path = `/jobs/${id}`;
  const workspace: Workspace | undefined = job && { volumeId: job.volume_id, job, path };
  return (
    <>
      <TopBar volume={volume}>
        <Views path={path} views={views} />
      </TopBar>
      {workspace ? (
        <Outlet key={id} context={workspace} />
      ) : (
        <Pending query={query} what="the job" />
      )}
    </>
  );
}
