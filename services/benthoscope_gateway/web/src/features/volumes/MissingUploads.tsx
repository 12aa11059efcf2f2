import { useMutation } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { Notes } from "../../lib/ui/Notes";
import { ui } from "../../lib/ui/styles";
import { FileProblems, useSkipped } from "./SkippedFiles";
import { upload, useUploads } from "./uploads";

type Props = { volume: Schemas["Volume"] };

/** Lists the files that someone has dropped on a volume, but that have not reached the server. */
export function MissingUploads({ volume }: Props) {
  const missing = useSkipped(volume, "unsent");
  const uploads = useUploads((all) => all[volume.id]);
  const params = { path: { volume_id: volume.id }, query: { kind: "unsent" as const } };
  const forget = useMutation({
    mutationFn: () => body(api.DELETE("/api/v1/volumes/{volume_id}/skipped", { params })),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: ["volumes"] }),
  });
  if (!missing.length) return null;
  return (
    <>
      <FileProblems title={`${counted(missing.length, "file")} not uploaded`} files={missing} />
      {can("admin") && (
        <div className={ui.row}>
          {uploads?.failures.length ? (
            <button
              type="button"
              onClick={() => upload(volume.id, { ...uploads, files: uploads.failures })}
            >
              Upload them again
            </button>
          ) : (
            <p className={ui.muted}>
              Unless the upload is still running elsewhere, drop the same files under “Add images”
              to finish it.
            </p>
          )}
          <button type="button" onClick={() => forget.mutate()}>
            Go on without them
          </button>
        </div>
      )}
    </>
  );
}

/** Says where this tab's last upload went, and what the server noted about it. */
export function UploadOutcome({ volume }: Props) {
  const uploads = useUploads((all) => all[volume.id]);
  if (!uploads) return null;
  const { subfolder, total, known, failures, notes } = uploads;
  const hasAdded = total > known.length + failures.length;
  const moved = `The volume already has other files of the same names, so these went into the subfolder ${subfolder}/`;
  return <Notes notes={[...(subfolder && hasAdded ? [moved] : []), ...firstOf(notes)]} />;
}

/** Every file of a dive may have a note, for example about its depth. */
function firstOf(notes: string[], most = 10): string[] {
  if (notes.length <= most) return notes;
  return [...notes.slice(0, most), `Other files have ${counted(notes.length - most, "more note")}`];
}
