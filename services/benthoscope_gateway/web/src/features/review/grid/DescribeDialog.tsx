import { useState } from "react";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import { MAX_NOTE, setNote, setTag } from "../../annotations/descriptions";
import type { Editor } from "../../annotations/editor";
import type { Region } from "../../annotations/regions";
import { useLimit } from "../../labels/levels";
import { createLabel, useTree } from "../../labels/queries";
import styles from "./DescribeDialog.module.css";

type Props = { editor: Editor; regions: Region[]; position: number; onClose: () => void };

/** Changes the tags of one region or of several, and the note of one. */
export function DescribeDialog({ editor, regions, position, onClose }: Props) {
  const tree = useTree();
  const makesTags = useLimit() === null;
  // A tag that she does not touch stays on those that have it, and only on those.
  const [ticked, setTicked] = useState<ReadonlyMap<number, boolean>>(new Map());
  const only = regions.length === 1 ? regions[0] : undefined;
  const given = regions.flatMap(({ tag_ids }) => tag_ids);
  const tagIds = [...new Set([...tree.tags.map(({ id }) => id), ...given])];

  async function tagNamed(name: string): Promise<number> {
    const known = tree.find(name);
    if (known && known.kind !== "tag")
      throw new Error(`${known.name} is a label. An admin can make it a tag under Labels.`);
    return (known ?? (await createLabel({ name, kind: "tag" }))).id;
  }
  async function save(field: Fields) {
    const [changes, name] = [new Map(ticked), field("tag").trim()];
    if (name) changes.set(await tagNamed(name), true);
    const refs = regions.map(({ ref }) => ref);
    for (const [tagId, isGiven] of changes) setTag(editor, refs, tagId, isGiven, position);
    if (only) setNote(editor, only.ref, field("note"), position);
    onClose();
  }
  function checkbox(tagId: number) {
    const count = given.filter((id) => id === tagId).length;
    const isMixed = !ticked.has(tagId) && count > 0 && count < regions.length;
    return (
      <label key={tagId}>
        <input
          type="checkbox"
          ref={(input) => void (input && Object.assign(input, { indeterminate: isMixed }))}
          checked={ticked.get(tagId) ?? count === regions.length}
          onChange={({ target }) => setTicked(new Map(ticked).set(tagId, target.checked))}
        />
        <span className={ui.clipped}>{tree.name(tagId)}</span>
      </label>
    );
  }
  const title = only ? "Tags and note" : `Tags of ${regions.length} patches`;
  return (
    <Dialog label={title} className={cx(ui.card, ui.question)} onClose={onClose}>
      <Form className={ui.stack} send={save}>
        <h2>{title}</h2>
        <p className={ui.muted}>A tag, such as “damaged”, changes no label and no count.</p>
        <div className={styles.choices}>{tagIds.map(checkbox)}</div>
        <div className={cx(ui.stack, ui.fields, styles.texts)}>
          {makesTags && (
            <label>
              A new tag
              <input name="tag" maxLength={200} autoComplete="off" />
            </label>
          )}
          {only && (
            <label>
              Note
              <textarea name="note" rows={3} maxLength={MAX_NOTE} defaultValue={only.note ?? ""} />
            </label>
          )}
        </div>
        <div className={ui.row}>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className={ui.primary}>
            Save
          </button>
        </div>
      </Form>
    </Dialog>
  );
}
