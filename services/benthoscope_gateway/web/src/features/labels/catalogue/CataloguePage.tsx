import { useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";
import { tallyQuery, volumesQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { Select } from "../../../lib/ui/forms/Select";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useColours } from "../colours";
import { outline } from "../editing/outline";
import { treeQuery } from "../queries";
import type { Label, Tree } from "../tree";
import styles from "./CataloguePage.module.css";
import { type Example, examplesOf, useExamples } from "./examples";
import { Pictures } from "./Pictures";

/** The labels that are described or have examples, or all that a volume uses, ready to print. */
export function CataloguePage() {
  const [params, setParams] = useSearchParams();
  const { data: volumes = [] } = useQuery(volumesQuery);
  const volume = volumes.find(({ id }) => String(id) === params.get("volume"));
  const { data: tally } = useQuery({ ...tallyQuery(volume?.id ?? 0), enabled: !!volume });
  const labels = useQuery(treeQuery(null));
  const examples = useExamples();
  const tree = labels.data;
  if (!tree) return <Pending query={labels} what="the labels" />;

  const used = new Set(tally?.labels.map(({ label_id }) => label_id));
  const pictured = new Set(examples.flatMap(({ label_ids }) => label_ids));
  const isListed = ({ id, kind, description }: Label) =>
    volume && kind !== "tag" ? used.has(id) : !!description || pictured.has(id);
  const listed = outline(tree, "", new Set())
    .map(({ label }) => label)
    .filter(isListed)
    .sort((a, b) => Number(a.kind === "tag") - Number(b.kind === "tag"));
  return (
    <main className={cx(ui.page, styles.catalogue)}>
      <header className={ui.row}>
        <h1 className={ui.spacer}>Catalogue{volume && ` of ${volume.name}`}</h1>
        <div className={cx(ui.row, styles.controls)}>
          <Select
            label="Labels of"
            value={volume?.id ?? ""}
            options={[
              ["", "the project"],
              ...volumes.map(({ id, name }): [number, string] => [id, name]),
            ]}
            onChange={(id) => setParams(id ? { volume: id } : {})}
          />
          <button
            type="button"
            className={ui.primary}
            disabled={!listed.length}
            onClick={() => print()}
          >
            Print
          </button>
        </div>
      </header>
      <p className={cx(ui.muted, styles.controls)}>
        {!listed.length && "The catalogue is empty so far. "}
        To add a picture, point at an annotation in a grid and press F. An admin writes the
        descriptions under <Link to="/labels">Labels</Link>.
      </p>
      <div className={styles.entries}>
        {listed.map((label) => (
          <Entry key={label.id} {...{ label, tree }} examples={examplesOf(examples, label.id)} />
        ))}
      </div>
    </main>
  );
}

function Entry({ label, tree, examples }: { label: Label; tree: Tree; examples: Example[] }) {
  const colourOf = useColours();
  const above = tree.lineage(label.parent_id).toReversed();
  const facts = [
    above.map(({ name }) => name).join(" › "),
    label.kind !== "organism" && label.kind,
    label.rank,
    label.aphia_id && `AphiaID ${label.aphia_id}`,
  ];
  return (
    <article aria-label={label.name} style={{ borderLeftColor: colourOf(label.id) }}>
      <h2>{label.name}</h2>
      <p className={styles.facts}>{facts.filter(Boolean).join(" · ")}</p>
      <Pictures name={label.name} examples={examples} removable={can("annotator")} />
      {label.description && <p className={styles.description}>{label.description}</p>}
    </article>
  );
}
