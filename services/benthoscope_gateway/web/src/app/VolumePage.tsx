import { useQuery } from "@tanstack/react-query";
import { CoverCard } from "../features/cover/surveys/CoverCard";
import { Imports } from "../features/ecology/Imports";
import { ImportFile } from "../features/exchange/ImportFile";
import { NextOfContinuous } from "../features/jobs/ContinuousPage";
import { useCurrentJob } from "../features/jobs/currentJob";
import { JobHistory } from "../features/jobs/JobHistory";
import { NewJobForm } from "../features/jobs/NewJobForm";
import { NextOfStaged } from "../features/jobs/Next";
import { PathMap } from "../features/maps/PathMap";
import { pathMapQuery } from "../features/maps/queries";
import { Comparison } from "../features/models/Models";
import { TaskProgress } from "../features/tasks/TaskProgress";
import taskProgressStyles from "../features/tasks/TaskProgress.module.css";
import { DeletedImages } from "../features/volumes/DeletedImages";
import { DeleteVolume } from "../features/volumes/DeleteVolume";
import { MissingUploads, UploadOutcome } from "../features/volumes/MissingUploads";
import { MoreImages } from "../features/volumes/MoreImages";
import { Glimpse } from "../features/volumes/overview/Glimpse";
import { Milestones } from "../features/volumes/overview/Progress";
import { cardQuery } from "../features/volumes/overview/queries";
import { RenameVolume } from "../features/volumes/RenameVolume";
import { SkippedFiles } from "../features/volumes/SkippedFiles";
import { isFilling, useUploads } from "../features/volumes/uploads";
import type { Schemas } from "../lib/api/client";
import { isActive, jobQuery, volumeQuery } from "../lib/api/queries";
import { can } from "../lib/api/session";
import { useWorkspace } from "../lib/api/workspace";
import { counted, number } from "../lib/ui/format";
import { Notes } from "../lib/ui/Notes";
import { Pending } from "../lib/ui/states";
import { cx, ui } from "../lib/ui/styles";

/** The overview: what to do next, how far the work has come, and what can be added. */
export function VolumePage() {
  const query = useQuery(volumeQuery(useWorkspace().volumeId));
  return query.data ? (
    <Overview volume={query.data} />
  ) : (
    <Pending query={query} what="the volume" />
  );
}

function Overview({ volume }: { volume: Schemas["Volume"] }) {
  const { id, task } = volume;
  const { query: listed, job: current } = useCurrentJob(id);
  const { data: job } = useQuery({ ...jobQuery(current?.id ?? 0), enabled: !!current });
  const { data: card } = useQuery(cardQuery(volume, `${job?.id} ${job?.task.state}`));
  const { data: map } = useQuery(pathMapQuery(volume));
  const imagesPath = `${job ? `/jobs/${job.id}` : `/volumes/${id}`}/images`;
  const uploads = useUploads((all) => all[id]);
  const uploading = uploads && uploads.done < uploads.total;
  const jobs = listed.data?.map((each) => (each.id === job?.id ? job : each));
  const NextOfJob = job?.settings.continuous ? NextOfContinuous : NextOfStaged;
  const mayStart = can("annotator") && !isFilling(volume, uploads) && volume.image_count > 0;
  return (
    <main className={cx(ui.page, ui.roomy)}>
      <div className={ui.row}>
        <div className={ui.spacer}>
          <h1>{volume.name}</h1>
          <p className={ui.muted}>
            {uploading ? "Uploading" : counted(volume.image_count, "image")}
            {volume.folder && `, read from ${volume.folder}`}
            {volume.remote && `, linked to ${volume.remote.url}`}
          </p>
        </div>
        {can("admin") && <RenameVolume volume={volume} />}
        {can("admin") && <DeleteVolume volume={volume} />}
      </div>
      {task && task.state !== "succeeded" && (
        <div className={ui.card}>
          <TaskProgress task={task} />
        </div>
      )}
      {uploading && (
        <div className={cx(ui.card, taskProgressStyles.task)}>
          <strong>
            Uploading: {number(uploads.done)} of {number(uploads.total)}
          </strong>
          <progress aria-label="Uploading" max={uploads.total} value={uploads.done} />
        </div>
      )}
      {job && can("annotator") && <NextOfJob key={job.id} job={job} />}
      {jobs?.length === 0 && mayStart && <NewJobForm volumeId={id} first />}
      {jobs?.length === 0 && !can("annotator") && (
        <p className={ui.muted}>There is no job yet. An annotator can start one.</p>
      )}
      <CoverCard volumeId={id} mayStart={mayStart} />
      {task?.state === "succeeded" && <Notes notes={task.notes} />}
      {!uploading && <UploadOutcome volume={volume} />}
      {!uploading && <MissingUploads volume={volume} />}
      <SkippedFiles volume={volume} />
      {card && card.image_count > 0 && (
        <section className={ui.card} aria-label="Progress">
          <Milestones card={card} />
        </section>
      )}
      {map && (
        <Glimpse
          {...{ volume, imagesPath }}
          map={map.places.length > 0 && <PathMap volumeId={id} {...{ map, imagesPath }} />}
        />
      )}
      {!!jobs?.length && <JobHistory volumeId={id} {...{ jobs, mayStart }} />}
      <Comparison volumeId={id} />
      {can("admin") && (
        <>
          <h2 className={ui.heading}>Add to this volume</h2>
          <MoreImages volume={volume} busy={!!uploading || isActive(task)} />
          <ImportFile volumeId={id} />
        </>
      )}
      <Imports volume={volume} />
      <DeletedImages volume={volume} />
    </main>
  );
}
