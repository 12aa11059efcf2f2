import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { counted } from "../../../lib/ui/format";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { editingLabels, useTree } from "../queries";
import { byName } from "../tree";
import { confirmBecomingTags } from "./becomingTags";
import { KINDS, type Kind } from "./fields";
import styles from "./Kinds.module.css";

type Props = {
  /** By default, all labels of the project. */
  labelIds?: number[];
};

/** Lets an admin state the kind of many labels at once. It shows while any has none. */
export function KindsButton({ labelIds }: Props) {
  const tree = useTree();
  const [isOpen, setOpen] = useState(false);
  const [tickedIds, setTicked] = useState<ReadonlySet<number>>(new Set());
  const unstated = tree.labels
    .filter(({ id, kind }) => !kind && (!labelIds || labelIds.includes(id)))
    .sort(byName);
  const ticked = unstated.filter(({ id }) => tickedIds.has(id));
  const state = useMutation({
    async mutationFn(kind: Kind) {
      // The others inherit it, and so follow if the kind above them is changed later.
      const label_ids = ticked
        .filter(({ parent_id }) => !tree.lineage(parent_id).some(({ id }) => tickedIds.has(id)))
        .map(({ id }) => id);
      if (kind === "tag") await confirmBecomingTags(tree, label_ids);
      return editingLabels((query) =>
        body(api.PUT("/api/v1/label-kinds", { params: { query }, body: { kind, label_ids } })),
      );
    },
    onSuccess: () => setTicked(new Set()),
    meta: { showsError: true },
  });
  function toggle(id: number) {
    const ids = new Set(tickedIds);
    if (!ids.delete(id)) ids.add(id);
    setTicked(ids);
  }
  const areAllTicked = ticked.length === unstated.length;
  const toggleAll = () => setTicked(new Set(areAllTicked ? [] : unstated.map(({ id }) => id)));
  if (isOpen && !unstated.length) setOpen(false);
  if (!can("admin") || !unstated.length) return null;
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        State the kind of {counted(unstated.length, "label")}
      </button>
      {isOpen && (
        <Dialog
          label="Kinds of labels"
          className={cx(ui.card, ui.question, styles.kinds)}
          onClose={() => setOpen(false)}
        >
          <div className={ui.stack}>
            <h2>What do these labels stand for?</h2>
            <p className={ui.muted}>
              Tick some labels, and choose their kind. It holds for the labels below them too. Only
              organisms are published in Darwin Core.
            </p>
            <label>
              <input type="checkbox" checked={areAllTicked} onChange={toggleAll} />
              <strong>All of them</strong>
            </label>
            <ul>
              {unstated.map(({ id, name, parent_id }) => (
                <li key={id}>
                  <label>
                    <input
                      type="checkbox"
                      checked={tickedIds.has(id)}
                      onChange={() => toggle(id)}
                    />
                    {name}
                    {parent_id && <span className={ui.muted}>below {tree.name(parent_id)}</span>}
                  </label>
                </li>
              ))}
            </ul>
            <Notes error={state.error} />
            <div className={ui.row}>
              {Object.entries(KINDS).map(([kind, meaning]) => (
                <button
                  type="button"
                  key={kind}
                  title={meaning}
                  disabled={!ticked.length || state.isPending}
                  onClick={() => state.mutate(kind as Kind)}
                >
                  {kind}
                </button>
              ))}
              <span className={ui.spacer} />
              <button type="button" onClick={() => setOpen(false)}>
                Close
              </button>
            </div>
          </div>
        </Dialog>
      )}
    </>
  );
}
