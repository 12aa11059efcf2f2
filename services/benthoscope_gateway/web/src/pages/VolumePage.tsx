import { useQuery } from "@tanstack/react-query";
import { Link, useParams } from "react-router";
import { isActive, jobsQuery, volumeQuery } from "../api/queries";
import { counted, date, number } from "../ui/format";
import { Pending } from "../ui/states";
import { DropZone } from "./DropZone";
import { STAGE_NAMES } from "./JobPage";
import { Comparison } from "./Models";
import { NewJobForm } from "./NewJobForm";
import { FileProblems, SkippedFiles } from "./SkippedFiles";
import { TaskProgress } from "./TaskProgress";
import { TopBar } from "./TopBar";
import { upload, useUploads } from "./uploads";

export function VolumePage() {
  const id = Number(useParams().volumeId);
  const query = useQuery(volumeQuery(id));
  const { data: jobs } = useQuery(jobsQuery(id));
  const uploads = useUploads((all) => all[id]);
  const volume = query.data;
  const uploading = uploads && uploads.done < uploads.total;
  const busy = uploading || isActive(volume?.task);
  return (
    <>
      <TopBar volume={volume} />
      {volume ? (
        <main className="page">
          <h1>{volume.name}</h1>
          <p className="muted">
            {uploading ? "Uploading" : counted(volume.image_count, "image")}
            {volume.folder && `, read from ${volume.folder}`}
            {!!uploads?.passedOver && `. Passed over ${counted(uploads.passedOver, "other file")}`}
          </p>
          {volume.task && volume.task.state !== "succeeded" && (
            <div className="card">
              <TaskProgress task={volume.task} />
            </div>
          )}
          {uploading && (
            <div className="card task">
              <strong>
                Uploading: {number(uploads.done)} of {number(uploads.total)}
              </strong>
              <progress aria-label="Uploading" max={uploads.total} value={uploads.done} />
            </div>
          )}
          {!uploading && !!uploads?.failures.length && (
            <>
              <FileProblems
                title={`${counted(uploads.failures.length, "file")} not uploaded`}
                files={uploads.failures.map(({ name, reason }) => ({ filename: name, reason }))}
              />
              <button
                type="button"
                onClick={() => upload(id, { ...uploads, images: uploads.failures })}
              >
                Upload them again
              </button>
            </>
          )}
          <SkippedFiles volume={volume} />
          <ul className="cards">
            {jobs?.toReversed().map((job) => (
              <li key={job.id}>
                <Link to={`/jobs/${job.id}`}>
                  <strong>Job {job.id}</strong>
                  <span className="spacer">{STAGE_NAMES[job.stage - 1]}</span>
                  <span className="muted">{date(job.created_at)}</span>
                  <span className="button primary">Open</span>
                </Link>
              </li>
            ))}
          </ul>
          {!busy && jobs && volume.image_count > 0 && (
            <NewJobForm volumeId={id} first={!jobs.length} />
          )}
          <Comparison volumeId={id} />
          {!volume.folder && (
            <DropZone title="Drop more images here" onDrop={(dropped) => upload(id, dropped)} />
          )}
        </main>
      ) : (
        <Pending query={query} what="the volume" />
      )}
    </>
  );
}
