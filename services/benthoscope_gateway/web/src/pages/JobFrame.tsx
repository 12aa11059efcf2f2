import { useQuery } from "@tanstack/react-query";
import { NavLink, Outlet, useOutletContext, useParams } from "react-router";
import type { Job } from "../api/client";
import { jobQuery, volumeQuery } from "../api/queries";
import { can } from "../api/session";
import { Pending } from "../ui/states";
import { TopBar } from "./TopBar";

const VIEWS = {
  "": "Job",
  proposals: "Proposals",
  refine: "Refine",
  candidates: "Candidates",
  annotations: "Annotations",
  images: "Images",
  export: "Export",
};

export const useJob = () => useOutletContext<Job>();

/** What all of a job's views have around them. */
export function JobFrame() {
  const id = Number(useParams().jobId);
  const query = useQuery(jobQuery(id));
  const job = query.data;
  const { data: volume } = useQuery({ ...volumeQuery(job?.volume_id ?? 0), enabled: !!job });
  const views = Object.entries(VIEWS).filter(([path]) => path !== "refine" || can("annotator"));
  return (
    <>
      <TopBar volume={volume}>
        <nav aria-label="Views">
          {views.map(([path, name]) => (
            <NavLink key={path} to={`/jobs/${id}${path && "/"}${path}`} end={!path}>
              {name}
            </NavLink>
          ))}
        </nav>
      </TopBar>
      {job ? <Outlet key={id} context={job} /> : <Pending query={query} what="the job" />}
    </>
  );
}
