import { useQuery } from "@tanstack/react-query";
import { useCallback, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import { Link } from "react-router";
import { can } from "../../../lib/api/session";
import { counted, number } from "../../../lib/ui/format";
import {
  arrows,
  focusSurface,
  type Shortcut,
  ShortcutButton,
  ShortcutList,
  useShortcuts,
} from "../../../lib/ui/keys";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useLimit } from "../levels";
import { treeQuery } from "../queries";
import type { Label, Tree } from "../tree";
import { AddLabel } from "./AddLabel";
import { KindsButton } from "./Kinds";
import { LabelDetails } from "./LabelDetails";
import labelDetailsStyles from "./LabelDetails.module.css";
import { LabelRow } from "./LabelRow";
import styles from "./LabelsPage.module.css";
import { LabelTable } from "./LabelTable";
import { outline } from "./outline";
import { WormsSearch } from "./WormsSearch";

const COLUMNS = ["Name", "Rank", "AphiaID", "Groups", "Synonyms", "Kind"];
// More would make the page slow. The selected one is always among them.
const MOST_ROWS = 5000;

export function LabelsPage() {
  const query = useQuery(treeQuery(null));
  return query.data ? <Labels tree={query.data} /> : <Pending query={query} what="the labels" />;
}

function Labels({ tree }: { tree: Tree }) {
  const [typed, setTyped] = useState("");
  const [closed, setClosed] = useState<ReadonlySet<number>>(new Set());
  const [selectedId, select] = useState<number>();
  const [looksUp, setLooksUp] = useState(false);
  const searchField = useRef<HTMLInputElement>(null);
  const adds = useLimit() === null && can("annotator");
  const search = useDeferredValue(typed);
  const rows = useMemo(() => outline(tree, search, closed), [tree, search, closed]);
  const selected = tree.get(selectedId);
  const at = rows.findIndex(({ label }) => label === selected);
  useEffect(focusSurface, []);

  const fold = useCallback((id: number) => {
    setClosed((old) => {
      const ids = new Set(old);
      if (!ids.delete(id)) ids.add(id);
      return ids;
    });
  }, []);
  function move(dx: number, dy: number) {
    const row = rows[at];
    if (dy || !row) select((rows[at + dy] ?? row ?? rows[0])?.label.id);
    else if (row.hasChildren && row.isOpen === dx < 0) fold(row.label.id);
    else if (dx < 0) select(row.label.parent_id ?? row.label.id);
  }
  function reveal({ id }: Label) {
    setTyped("");
    setClosed(new Set());
    select(id);
  }
  const foldAll = () =>
    setClosed(new Set(closed.size ? [] : tree.labels.flatMap(({ parent_id }) => parent_id ?? [])));
  const lookUp: Shortcut = {
    keys: ["w"],
    shown: "W",
    label: "Look up in WoRMS",
    edits: true,
    run: () => setLooksUp(true),
  };
  const edit = () =>
    document.querySelector<HTMLInputElement>(`.${labelDetailsStyles.properties} input`)?.select();
  const inTree: Shortcut[] = [
    arrows("Move, fold and unfold", move),
    { keys: ["l", "/"], shown: "L", label: "Search", run: () => searchField.current?.select() },
    { keys: ["f"], shown: "F", label: closed.size ? "Unfold all" : "Fold all", run: foldAll },
    ...(can("admin") ? [{ keys: ["Enter"], shown: "Enter", label: "Edit", run: edit }] : []),
  ];
  useShortcuts([...inTree, lookUp]);

  const first = Math.max(0, at - MOST_ROWS + 1);
  return (
    <main className={cx(ui.workbench, styles.labelTree)}>
      <header>
        <h1>{counted(tree.labels.length, "label")}</h1>
        <input
          ref={searchField}
          type="search"
          aria-label="Search names and synonyms"
          placeholder="Search names and synonyms"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={({ key }) => {
            if (key !== "Enter" && key !== "ArrowDown") return;
            select(tree.search(typed)[0]?.label.id);
            focusSurface();
          }}
        />
        <Link className={ui.button} to="/catalogue">
          Catalogue
        </Link>
      </header>
      <div className={cx(ui.canvas, styles.canvas)}>
        <div
          className={ui.surface}
          role="tree"
          aria-label="Labels"
          aria-activedescendant={selected && `label-${selected.id}`}
          tabIndex={0}
        >
          <div className={cx(styles.columnsOfTree, ui.muted)} aria-hidden>
            {COLUMNS.map((column) => (
              <span key={column}>{column}</span>
            ))}
          </div>
          {rows.slice(first, first + MOST_ROWS).map((row) => (
            <LabelRow
              key={row.label.id}
              {...{ ...row, tree, select, fold }}
              isSelected={row.label === selected}
            />
          ))}
        </div>
        {rows.length > MOST_ROWS && (
          <p className={ui.muted}>
            {number(MOST_ROWS)} of {number(rows.length)} are shown. Search or fold for the rest.
          </p>
        )}
        {!rows.length && (
          <Placeholder title={search ? "No name or synonym matches" : "There are no labels yet"}>
            {!search && <p>They come with imports, from WoRMS, or as they are typed in review.</p>}
          </Placeholder>
        )}
      </div>
      <footer>
        {adds && <AddLabel tree={tree} selected={selected} onAdded={reveal} />}
        <ShortcutButton shortcut={lookUp} />
        <KindsButton />
        <span className={ui.spacer} />
        <LabelTable />
      </footer>
      <aside>
        {selected ? (
          <LabelDetails key={selected.id} tree={tree} label={selected} />
        ) : (
          <p className={ui.muted}>
            All volumes of the project share these labels.{" "}
            {can("admin")
              ? "Select one to rename, describe, colour, move, merge or delete it. To make a branch a set of tags, give its top the kind “tag”."
              : "An admin can rename, move and merge them."}
          </p>
        )}
        <ShortcutList title="In the tree" shortcuts={inTree} />
      </aside>
      {looksUp && (
        <WormsSearch
          selected={selected?.grouping ? undefined : selected}
          onAdded={reveal}
          onClose={() => setLooksUp(false)}
        />
      )}
    </main>
  );
}
