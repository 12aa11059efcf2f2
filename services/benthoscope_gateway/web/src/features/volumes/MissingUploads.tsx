import { useMutation, useQuery } from "@tanstack/react-query";
import { counted } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { FileProblems } from "./SkippedFiles";
import { forgetUploads, unfinishedUploadsQuery } from "./unfinishedUploads";
import { upload, useUploads } from "./uploads";

/** Lists the files that were dropped on a volume in this browser, but did not reach the server. */
export function MissingUploads({ volumeId }: { volumeId: number }) {
  const { data: missing = [], refetch } = useQuery(unfinishedUploadsQuery(volumeId));
  const uploads = useUploads((all) => all[volumeId]);
  const forget = useMutation({
    mutationFn: () => forgetUploads(volumeId),
    onSuccess: () => refetch(),
  });
  if (!missing.length) return null;
  return (
    <>
      <FileProblems title={`${counted(missing.length, "file")} not uploaded`} files={missing} />
      <div className={ui.row}>
        {uploads?.failures.length ? (
          <button
            type="button"
            onClick={() => upload(volumeId, { ...uploads, images: uploads.failures })}
          >
            Upload them again
          </button>
        ) : (
          <p className={ui.muted}>To finish the upload, drop the same files under “Add images”.</p>
        )}
        <button type="button" onClick={() => forget.mutate()}>
          Go on without them
        </button>
      </div>
    </>
  );
}

/** Marks a volume in a list as incomplete. */
export function MissingUploadsCount({ volumeId }: { volumeId: number }) {
  const count = useQuery(unfinishedUploadsQuery(volumeId)).data?.length;
  return count ? <span className={ui.warning}>⚠ {counted(count, "file")} not uploaded</span> : null;
}
