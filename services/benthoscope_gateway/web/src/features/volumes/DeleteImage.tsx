import { useNavigate } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient, recountSoon } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { saved } from "../../lib/outbox";
import { DeleteButton } from "../../lib/ui/dialogs/DeleteButton";
import { counted } from "../../lib/ui/format";
import { notify } from "../../lib/ui/notices";
import { forgetSteps } from "../../lib/undo";

type Image = Pick<Schemas["Image"], "id" | "filename"> &
  Pick<Schemas["Neighbours"], "next_id" | "previous_id">;

/** Deletes the image that is open, and opens its neighbour. Only an admin sees it. */
export function DeleteImage({ image }: { image: Image }) {
  const navigate = useNavigate();
  const { volumeId, path } = useWorkspace();
  const params = { path: { image_id: image.id } };
  if (!can("admin")) return null;
  async function preview() {
    // Answers that are still on their way count too, and would be refused afterwards.
    await saved();
    return body(api.GET("/api/v1/images/{image_id}/deletion", { params }));
  }
  async function remove() {
    await body(api.DELETE("/api/v1/images/{image_id}", { params }));
    forgetSteps(volumeId);
    const neighbourId = image.next_id ?? image.previous_id;
    // Its neighbours must not lead back to it, and going back must not show it from memory.
    await queryClient.invalidateQueries({ refetchType: "none" });
    queryClient.removeQueries({ queryKey: ["images"] });
    await navigate(`${path}/images${neighbourId ? `/${neighbourId}` : ""}`, { replace: true });
    void queryClient.invalidateQueries({ queryKey: ["volumes"] });
    recountSoon();
    notify(`${image.filename} has been deleted.`);
  }
  return (
    <DeleteButton
      text="Delete image"
      title={`Delete the image “${image.filename}”?`}
      action="Delete the image"
      {...{ preview, remove }}
    >
      {({ annotations, labelled_points, is_audited, is_read_in_place }) => (
        <>
          <p>
            <strong>Lost for good, for every member:</strong> its{" "}
            {counted(annotations, "annotation")} and all other answers on it
            {labelled_points > 0 && `, ${counted(labelled_points, "labelled sample point")}`}
            {is_audited && ", its audit marks"}
            {!is_read_in_place && ", and the server’s copy of the file"}. Counts and densities are
            worked out anew without it.
          </p>
          {is_read_in_place && <p>The file stays in its folder, and is not read in again.</p>}
          <p>To keep the image but leave it out of the counts, mark it as unusable instead.</p>
        </>
      )}
    </DeleteButton>
  );
}
