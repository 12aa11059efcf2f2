import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { editingLabels } from "../queries";
import type { Label } from "../tree";
import styles from "./WormsSearch.module.css";

type Props = {
  /** A taxon can be tied to it. */
  selected?: Label;
  onAdded: (label: Label) => void;
  onClose: () => void;
};

export function WormsSearch({ selected, onAdded, onClose }: Props) {
  const [typed, setTyped] = useState(selected?.name ?? "");
  // Not a query, which would try again for ever where there is no network.
  const search = useMutation({
    mutationFn: (name: string) => body(api.GET("/api/v1/worms", { params: { query: { name } } })),
    meta: { showsError: true },
  });
  const add = useMutation({
    mutationFn: (taxon: Schemas["NewTaxon"]) =>
      editingLabels((query) => body(api.POST("/api/v1/worms", { body: taxon, params: { query } }))),
    onSuccess(label) {
      onAdded(label);
      onClose();
    },
    meta: { showsError: true },
  });
  const action = (text: string, taxon: Schemas["NewTaxon"]) => (
    <button type="button" disabled={add.isPending} onClick={() => add.mutate(taxon)}>
      <span className={ui.clipped}>{text}</span>
    </button>
  );
  return (
    <Dialog
      label="Look up in WoRMS"
      className={cx(ui.card, ui.question, styles.worms)}
      onClose={onClose}
    >
      <div className={ui.stack}>
        <h2>Look up in WoRMS</h2>
        <form
          className={ui.row}
          aria-busy={search.isPending}
          onSubmit={(event) => {
            event.preventDefault();
            add.reset();
            search.mutate(typed);
          }}
        >
          <input
            className={ui.spacer}
            aria-label="The start of a scientific name"
            placeholder="The start of a scientific name"
            maxLength={200}
            required
            value={typed}
            onFocus={({ target }) => target.select()}
            onChange={({ target }) => setTyped(target.value)}
          />
          <button type="submit" className={ui.primary}>
            Search
          </button>
        </form>
        <Notes error={search.error ?? add.error} />
        {search.isPending && <p role="status">Asking WoRMS…</p>}
        {search.data?.items.length === 0 && <p>WoRMS knows no name that starts like this.</p>}
        <ul className={ui.rows} aria-label="Taxa" aria-busy={add.isPending}>
          {search.data?.items.map(({ aphia_id, name, valid_name, ...taxon }) => (
            <li className={ui.row} key={aphia_id}>
              <div className={ui.spacer}>
                <strong>{name}</strong> {taxon.authority}{" "}
                {valid_name && valid_name !== name && (
                  <span className={ui.warning}>accepted as {valid_name}</span>
                )}
                <p className={ui.muted}>
                  {[taxon.rank, `AphiaID ${aphia_id}`, taxon.classification.join(" › ")]
                    .filter(Boolean)
                    .join(" · ")}
                </p>
              </div>
              {can("admin") && action("Add", { aphia_id })}
              {can("admin") &&
                selected &&
                action(`Tie to ${selected.name}`, { aphia_id, label_id: selected.id })}
            </li>
          ))}
        </ul>
        <div className={ui.row}>
          <p className={cx(ui.muted, ui.spacer)}>
            {add.isPending
              ? "Fetching its ancestors and synonyms…"
              : can("admin")
                ? "A taxon comes with its synonyms, and its ancestors of the main ranks."
                : "An admin can add a taxon to the labels."}
          </p>
          <button type="button" onClick={onClose}>
            Close
          </button>
        </div>
      </div>
    </Dialog>
  );
}
