import { api, body, type Schemas } from "../../lib/api/client";
import { readAnew } from "../../lib/api/queries";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import type { Fields } from "../../lib/ui/forms/Form";
import { NameField } from "../../lib/ui/forms/fields";
import { ui } from "../../lib/ui/styles";

export function RenameVolume({ volume }: { volume: Schemas["Volume"] }) {
  async function rename(field: Fields) {
    const params = { path: { volume_id: volume.id } };
    await body(api.PATCH("/api/v1/volumes/{volume_id}", { params, body: { name: field("name") } }));
    await Promise.all([readAnew(["volumes"]), readAnew(["models"])]);
  }
  return (
    <DialogButton text="Rename" title="Rename the volume" action="Save" send={rename}>
      <div className={ui.fields}>
        <NameField label="Name" value={volume.name} />
      </div>
    </DialogButton>
  );
}
