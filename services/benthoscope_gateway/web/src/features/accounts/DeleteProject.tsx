import { api, body, type Schemas } from "../../lib/api/client";
import { closeProject } from "../../lib/api/signIn";
import { DeleteButton } from "../../lib/ui/dialogs/DeleteButton";
import { counted } from "../../lib/ui/format";
import type { Fields } from "../../lib/ui/forms/Form";
import { NameField } from "../../lib/ui/forms/fields";
import { ui } from "../../lib/ui/styles";

export function DeleteProject({ project }: { project: Schemas["Project"] }) {
  const params = { path: { project_id: project.id } };
  async function remove(field: Fields) {
    if (field("name").trim() !== project.name) {
      throw new Error("That is not this project’s name, so nothing was deleted.");
    }
    await body(api.DELETE("/api/v1/projects/{project_id}", { params }));
    closeProject();
  }
  return (
    <DeleteButton
      text="Delete"
      title={`Delete the project “${project.name}”?`}
      action="Delete the project"
      preview={() => body(api.GET("/api/v1/projects/{project_id}/deletion", { params }))}
      remove={remove}
    >
      {({ volumes, images, annotations, labels, models, members }) => (
        <>
          <p>
            <strong>Lost for good, for {counted(members, "member")}:</strong>{" "}
            {counted(volumes, "volume")} with {counted(images, "image")} and{" "}
            {counted(annotations, "annotation")}, {counted(labels, "label")},{" "}
            {counted(models, "model")}, and the project’s API tokens.
          </p>
          <p>
            <strong>What stays:</strong> the files of images that are read in place, and the
            members’ accounts. To keep a copy, first download an archive on the project’s first
            page.
          </p>
          <div className={ui.fields}>
            <NameField label="Type the project’s name to confirm" />
          </div>
        </>
      )}
    </DeleteButton>
  );
}
