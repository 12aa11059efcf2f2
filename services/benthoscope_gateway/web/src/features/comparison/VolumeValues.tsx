import { useId, useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { COUNTS, queryClient, readAnew } from "../../lib/api/queries";
import { Dialog } from "../../lib/ui/dialogs/Dialog";
import { Form } from "../../lib/ui/forms/Form";
import { cx, ui } from "../../lib/ui/styles";
import { attributeNamed, groupingsQuery, setAttribute } from "./queries";
import styles from "./VolumeValues.module.css";

type Volume = Schemas["VolumeAttributes"];

type Props = {
  groupings: Schemas["GroupingColumns"];
  volumeIds: number[];
  /** The attribute that it opens with. */
  firstName: string;
  /** Gets the column's key, unless no image has a value in it any more. */
  onSaved: (key?: string) => void;
  onClose: () => void;
};

/** The dialog in which an admin gives each volume a value, such as its site. */
export function VolumeValues({ groupings, volumeIds, firstName, onSaved, onClose }: Props) {
  const [name, setName] = useState(firstName);
  const [typed, setTyped] = useState<ReadonlyMap<number, string>>(new Map());
  const listId = useId();
  const column = attributeNamed(groupings.columns, name);
  /** It is null where the volume's images differ. */
  const storedIn = ({ attributes }: Volume) => (column ? attributes[column.key] : undefined);
  const shownIn = (volume: Volume) => typed.get(volume.volume_id) ?? storedIn(volume) ?? "";
  const changed = groupings.volumes.filter(
    (each) => shownIn(each).trim() !== (storedIn(each) ?? ""),
  );
  const overwritten = changed.filter((volume) => storedIn(volume) === null);
  const values = new Set(groupings.volumes.map((volume) => shownIn(volume).trim()).filter(Boolean));

  async function save() {
    const changes = changed.map((each) => [each.volume_id, shownIn(each).trim() || null] as const);
    try {
      await setAttribute(name.trim(), new Map(changes));
      const { columns = [] } = queryClient.getQueryData(groupingsQuery(volumeIds).queryKey) ?? {};
      onSaved(attributeNamed(columns, name)?.key);
      onClose();
    } finally {
      if (changes.length) void readAnew([COUNTS]);
    }
  }
  const title = `Each volume’s ${name.trim().toLowerCase() || "value"}`;
  return (
    <Dialog label={title} className={cx(ui.card, ui.question, styles.dialog)} onClose={onClose}>
      <Form className={ui.stack} send={save} once>
        <h2>{title}</h2>
        <p className={ui.muted}>Volumes with the same value are compared as one group.</p>
        <div className={styles.values}>
          {groupings.volumes.map((volume) => (
            <label key={volume.volume_id}>
              <span className={ui.clipped} title={volume.name}>
                {volume.name}
              </span>
              <input
                list={listId}
                value={shownIn(volume)}
                placeholder={storedIn(volume) === null ? "Differs between its images" : undefined}
                disabled={!volume.images}
                maxLength={200}
                autoComplete="off"
                onChange={({ target }) =>
                  setTyped(new Map(typed).set(volume.volume_id, target.value))
                }
              />
            </label>
          ))}
        </div>
        <datalist id={listId}>
          {[...values].map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
        {overwritten.length > 0 && (
          <p className={ui.warning} role="alert">
            ⚠ This replaces the different values that the images of{" "}
            {overwritten.map((volume) => volume.name).join(", ")} have now, and cannot be undone.
          </p>
        )}
        <div className={ui.row}>
          <label className={cx(ui.row, ui.spacer, styles.column)}>
            Column
            <input
              value={name}
              title="Type another name, such as season, for another column"
              maxLength={200}
              autoComplete="off"
              required
              onChange={({ target }) => setName(target.value)}
            />
          </label>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className={ui.primary}>
            {overwritten.length ? "Replace and compare" : "Save and compare"}
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
