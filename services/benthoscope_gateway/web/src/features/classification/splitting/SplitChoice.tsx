import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { tallyQuery } from "../../../lib/api/queries";
import { useWorkspace } from "../../../lib/api/workspace";
import { counted } from "../../../lib/ui/format";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useTree } from "../../labels/queries";

const SHOWN = 50;

/** Lists the labels of the volume's annotations, for the user to choose the one to split. */
export function SplitChoice() {
  const query = useQuery(tallyQuery(useWorkspace().volumeId));
  const tree = useTree();
  const [typed, setTyped] = useState("");
  if (!query.data) return <Pending query={query} what="the labels" />;
  const found = new Set(tree.search(typed).map(({ label }) => label.id));
  const used = query.data.labels.flatMap(({ label_id: id, count }) => (id ? { id, count } : []));
  const finerOf = (id: number) => tree.oneStepBelow(id).map(({ name }) => name);
  return (
    <main className={ui.page}>
      <h1>Split a label</h1>
      <p className={ui.muted}>
        Choose a coarse label, and mark a few of its annotations for each finer one. The rest are
        sorted for you to confirm, and each correction improves the sorting.
      </p>
      {used.length ? (
        <input
          type="search"
          aria-label="Find a label"
          placeholder="Find a label"
          onChange={({ target }) => setTyped(target.value)}
        />
      ) : (
        <p>No annotation of this volume has a label yet.</p>
      )}
      <ul className={ui.cards}>
        {used
          .filter(({ id }) => found.has(id))
          .slice(0, SHOWN)
          .map(({ id, count }) => (
            <li key={id}>
              <Link to={`${id}`}>
                <strong className={ui.clipped}>{tree.name(id)}</strong>
                <span className={cx(ui.muted, ui.clipped, ui.spacer)}>
                  {finerOf(id).join(", ")}
                </span>
                <span>{counted(count, "annotation")}</span>
              </Link>
            </li>
          ))}
      </ul>
    </main>
  );
}
