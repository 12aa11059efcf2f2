/** The frame around all pages of a volume, which is the same on those of its jobs. */

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { Link, Outlet, useParams } from "react-router";
import { noteOpenJob, useCurrentJob } from "../features/jobs/currentJob";
import type { Job } from "../lib/api/client";
import { hasStatus } from "../lib/api/errors";
import { jobQuery, volumeQuery } from "../lib/api/queries";
import type { Workspace } from "../lib/api/workspace";
import { Pending, Placeholder } from "../lib/ui/states";
import { ToolTabs, ViewTabs } from "./Tabs";
import { TopBar } from "./TopBar";

export function VolumeFrame() {
  const volumeId = Number(useParams().volumeId);
  const workspace: Workspace = { volumeId, path: `/volumes/${volumeId}` };
  const { error } = useQuery(volumeQuery(volumeId));
  const { job } = useCurrentJob(volumeId);
  if (hasStatus(error, 404, 422)) return <Gone what="volume" />;
  return (
    <Frame volumeId={volumeId} job={job}>
      <Outlet key={volumeId} context={workspace} />
    </Frame>
  );
}

export function JobFrame() {
  const id = Number(useParams().jobId);
  const query = useQuery(jobQuery(id));
  const job = query.data;
  useEffect(() => job && noteOpenJob(job), [job]);
  if (hasStatus(query.error, 404, 422)) return <Gone what="job" />;
  if (!job) {
    return (
      <>
        <TopBar />
        <Pending query={query} what="the job" />
      </>
    );
  }
  const workspace: Workspace = { volumeId: job.volume_id, job, path: `/jobs/${id}` };
  return (
    <Frame volumeId={job.volume_id} job={job}>
      <Outlet key={id} context={workspace} />
    </Frame>
  );
}

type Props = { volumeId: number; job?: Job; children: ReactNode };

function Frame({ children, ...ids }: Props) {
  const { data: volume } = useQuery(volumeQuery(ids.volumeId));
  return (
    <>
      <TopBar volume={volume} tools={<ToolTabs {...ids} />}>
        <ViewTabs {...ids} />
      </TopBar>
      {children}
    </>
  );
}

function Gone({ what }: { what: string }) {
  return (
    <>
      <TopBar />
      <Placeholder title={`There is no such ${what}`}>
        <p>It may have been deleted, or belong to another project.</p>
        <Link to="/">Go to the volumes</Link>
      </Placeholder>
    </>
  );
}
