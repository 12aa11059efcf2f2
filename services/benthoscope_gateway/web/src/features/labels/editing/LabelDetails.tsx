import { useMutation } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { hasStatus } from "../../../lib/api/errors";
import { can } from "../../../lib/api/session";
import { DialogButton } from "../../../lib/ui/dialogs/DialogButton";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { NameField } from "../../../lib/ui/forms/fields";
import { cx, ui } from "../../../lib/ui/styles";
import { examplesOf, useExamples } from "../catalogue/examples";
import { Pictures } from "../catalogue/Pictures";
import { editingLabels, reloadLabels } from "../queries";
import type { Label, Tree } from "../tree";
import { confirmBecomingTags } from "./becomingTags";
import { ColourField } from "./ColourField";
import { DeleteLabel } from "./DeleteLabel";
import { groupingsOf, KindField, kindIn, LabelField, labelNamed, RankField } from "./fields";
import styles from "./LabelDetails.module.css";

type Props = { tree: Tree; label: Label };

type LabelFields = Schemas["LabelFields"];

const about = (label_id: number, query: { allow_loss: number }) => ({
  params: { path: { label_id }, query },
});

const addSynonym = (labelId: number, synonym: Schemas["NewSynonym"]) =>
  editingLabels((query) =>
    body(
      api.POST("/api/v1/labels/{label_id}/synonyms", { ...about(labelId, query), body: synonym }),
    ),
  );

/** Shows everything about one label, and lets an admin change it. */
export function LabelDetails({ tree, label }: Props) {
  const above = tree.lineage(label.parent_id).toReversed();
  const examples = examplesOf(useExamples(), label.id);
  const members = label.grouping && tree.oneStepBelow(label.id).map(({ name }) => name);
  return (
    <>
      <section>
        <p className={ui.muted}>
          {label.grouping
            ? `A group of ${label.grouping}`
            : above.map(({ name }) => name).join(" › ")}
        </p>
        <h3>{label.name}</h3>
        {members && <p>{members.join(", ") || "It has no members yet."}</p>}
        {!can("admin") && <p className={styles.description}>{label.description}</p>}
      </section>
      {can("admin") && <Properties {...{ tree, label }} />}
      <Synonyms label={label} />
      {can("admin") && <MergeOrDelete {...{ tree, label }} />}
      <Pictures name={label.name} examples={examples} removable={can("annotator")} />
    </>
  );
}

function Properties({ tree, label }: Props) {
  const groupings = groupingsOf(tree);
  /** Only what she has changed is sent, so that it cannot undo what a colleague did meanwhile. */
  async function save(field: Fields) {
    const entered: LabelFields = {
      name: field("name").trim(),
      kind: kindIn(field("kind")),
      colour: field("colour") || null,
      description: field("description").replaceAll("\r\n", "\n").trim() || null,
      ...(!label.grouping && {
        parent_id: labelNamed(tree, field("parent"))?.id ?? null,
        rank: field("rank").trim() || null,
        aphia_id: Number(field("aphia_id")) || null,
        group_ids: groupings.flatMap((grouping) => Number(field(`group ${grouping}`)) || []),
      }),
    };
    const seen: LabelFields = { ...label, kind: label.own_kind };
    const text = (value: unknown) =>
      JSON.stringify(Array.isArray(value) ? value.toSorted() : value);
    const changed = (Object.keys(entered) as (keyof LabelFields)[]).filter(
      (name) => text(entered[name]) !== text(seen[name]),
    );
    const part = (fields: LabelFields) =>
      Object.fromEntries(changed.map((name) => [name, fields[name]]));
    const change = { ...part(entered), was: part(seen) };
    const kind = entered.kind ?? tree.get(entered.parent_id ?? null)?.kind;
    if (kind === "tag" && label.kind !== "tag") await confirmBecomingTags(tree, [label.id]);
    await editingLabels((query) =>
      body(api.PATCH("/api/v1/labels/{label_id}", { ...about(label.id, query), body: change })),
    ).catch((error) => {
      if (hasStatus(error, 409)) void reloadLabels();
      throw error;
    });
  }
  const kindAbove = tree.get(label.parent_id)?.kind;
  const unstated = kindAbove
    ? `as above: ${kindAbove}`
    : label.aphia_id
      ? "as in WoRMS: organism"
      : "not stated";
  function groupField(grouping: string) {
    const groups = tree.labels.filter((group) => group.grouping === grouping);
    const inherited = tree.groups(label.parent_id).find((group) => group.grouping === grouping);
    const own = groups.find(({ id }) => label.group_ids.includes(id));
    return (
      <label key={grouping}>
        Group of {grouping}
        <select name={`group ${grouping}`} defaultValue={own?.id}>
          <option value="">{inherited ? `as above: ${inherited.name}` : "none"}</option>
          {groups.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </label>
    );
  }
  return (
    <Form className={cx(ui.stack, ui.fields, styles.properties)} send={save} done="Saved">
      <div className={ui.stack} key={JSON.stringify(label)}>
        <NameField label="Name" value={label.name} />
        {!label.grouping && (
          <>
            <LabelField
              label="Below"
              name="parent"
              tree={tree}
              value={tree.name(label.parent_id)}
            />
            <div className={styles.pair}>
              <RankField tree={tree} value={label.rank} />
              <label>
                AphiaID
                <input name="aphia_id" type="number" min={1} defaultValue={label.aphia_id ?? ""} />
              </label>
            </div>
            {groupings.map(groupField)}
          </>
        )}
        <KindField value={label.own_kind} unstated={unstated} />
        <label>
          Description
          <textarea
            name="description"
            rows={2}
            maxLength={2000}
            placeholder="How to recognise it"
            defaultValue={label.description ?? ""}
          />
        </label>
        <ColourField label={label} />
      </div>
      <button type="submit" className={cx(ui.primary, styles.primary)}>
        Save
      </button>
    </Form>
  );
}

function Synonyms({ label }: { label: Label }) {
  const separate = useMutation({
    mutationFn: (id: number) =>
      editingLabels((query) =>
        body(api.POST("/api/v1/labels/{label_id}/separate", about(id, query))),
      ),
  });
  return (
    <section className={ui.stack}>
      <h2>Synonyms</h2>
      {!label.synonyms.length && <p className={ui.muted}>It has none.</p>}
      {label.synonyms.map(({ id, name }) => (
        <p className={ui.row} key={id}>
          <span className={ui.spacer}>{name}</span>
          {can("admin") && (
            <button
              type="button"
              aria-label={`Separate ${name}`}
              title="Makes it a label of its own, with the verdicts that were given under this name"
              disabled={separate.isPending}
              onClick={() => separate.mutate(id)}
            >
              Separate
            </button>
          )}
          {can("admin") && <DeleteLabel {...{ id, name }} text="Delete" />}
        </p>
      ))}
      {can("admin") && (
        <Form send={(field) => addSynonym(label.id, { name: field("synonym") })}>
          <input
            className={ui.spacer}
            name="synonym"
            aria-label="Another name for it"
            placeholder="Another name for it"
            maxLength={200}
            autoComplete="off"
            required
          />
          <button type="submit">Add synonym</button>
        </Form>
      )}
    </section>
  );
}

function MergeOrDelete({ tree, label }: Props) {
  async function merge(field: Fields) {
    const kept = labelNamed(tree, field("kept"));
    if (!kept || kept.id === label.id) throw new Error("Name another label");
    await addSynonym(kept.id, { name: label.name, merge: true });
  }
  return (
    <div className={ui.row}>
      <DialogButton
        hotkey="M"
        text="Merge into another label"
        title={`Merge ${label.name} into another label?`}
        action="Merge"
        danger
        send={merge}
      >
        <div className={ui.fields}>
          <LabelField label="The label that stays" name="kept" tree={tree} required />
        </div>
        <p>
          {label.name} becomes its synonym. Its annotations, and the labels below it, count for that
          label from then on. No verdict is lost, and “Separate” undoes it.
        </p>
      </DialogButton>
      <DeleteLabel id={label.id} name={label.name} text="Delete" />
    </div>
  );
}
