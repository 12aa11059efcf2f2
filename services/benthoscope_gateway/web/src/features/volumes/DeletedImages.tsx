import { useMutation } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../lib/api/client";
import { readAnew } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { ui } from "../../lib/ui/styles";
import { FileProblems, useSkipped } from "./SkippedFiles";

/** Lists the images that were deleted, which are passed over when they are offered again. */
export function DeletedImages({ volume }: { volume: Schemas["Volume"] }) {
  const deleted = useSkipped(volume, "deleted");
  const params = { path: { volume_id: volume.id }, query: { kind: "deleted" as const } };
  const forget = useMutation({
    mutationFn: () => body(api.DELETE("/api/v1/volumes/{volume_id}/skipped", { params })),
    async onSuccess() {
      await readAnew(["volumes"]);
      notify("You can now add them again, under “Add images”.");
    },
  });
  if (!deleted.length) return null;
  return (
    <FileProblems title={counted(deleted.length, "deleted image")} files={deleted} harmless>
      <div className={ui.row}>
        <p className={ui.spacer}>
          They are passed over when their folder is read or dropped again.
        </p>
        {can("admin") && (
          <button type="button" onClick={() => forget.mutate()}>
            Allow them again
          </button>
        )}
      </div>
    </FileProblems>
  );
}
