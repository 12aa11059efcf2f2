import { useQuery } from "@tanstack/react-query";
import { Link, Navigate } from "react-router";
import { volumeQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { Pending, Placeholder } from "../../lib/ui/states";
import { ui } from "../../lib/ui/styles";
import { isFilling, useUploads } from "../volumes/uploads";
import { useCurrentJob } from "./currentJob";
import { NewJobForm } from "./NewJobForm";

/** Leads to the volume's current job, or offers to start its first. */
export function ReviewStart() {
  const { volumeId, path } = useWorkspace();
  const { query, job } = useCurrentJob(volumeId);
  const { data: volume } = useQuery(volumeQuery(volumeId));
  const uploads = useUploads((all) => all[volumeId]);
  if (job) return <Navigate to={`/jobs/${job.id}`} replace />;
  if (!query.data || !volume) return <Pending query={query} what="the review" />;
  if (!volume.image_count || isFilling(volume, uploads)) {
    return (
      <Placeholder title="The review starts once the images are in">
        <Link to={path}>Go to the overview</Link>
      </Placeholder>
    );
  }
  return (
    <main className={ui.page}>
      <h1>Review</h1>
      <p className={ui.muted}>
        Benthoscope first shows you what stands out from the seabed. You pick the animals, and a
        detector learns from your picks to find the rest while you go on.
      </p>
      {can("annotator") ? (
        <NewJobForm volumeId={volumeId} first />
      ) : (
        <p>The review has not begun. An annotator can start it.</p>
      )}
    </main>
  );
}
