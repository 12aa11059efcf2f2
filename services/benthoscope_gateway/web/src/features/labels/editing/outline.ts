/** The tree as the rows of an outline. */

import { byName, folded, type Label, type Tree } from "../tree";

export type Row = { label: Label; depth: number; hasChildren: boolean; isOpen: boolean };

/**
 * Returns the rows of the tree, with tags and then groups last. A search shows matches and their ancestors, even
 * closed ones.
 */
export function outline(tree: Tree, search: string, closed: ReadonlySet<number>): Row[] {
  const isSearch = folded(search) !== "";
  const shown = isSearch
    ? [...new Set(tree.search(search).flatMap(({ label }) => tree.lineage(label.id)))]
    : tree.labels;
  const children = new Map<number | null, Label[]>();
  const inOrder = (a: Label, b: Label) =>
    (a.grouping ?? "").localeCompare(b.grouping ?? "") ||
    Number(a.kind === "tag") - Number(b.kind === "tag") ||
    byName(a, b);
  for (const label of shown.toSorted(inOrder)) {
    const siblings = children.get(label.parent_id);
    siblings ? siblings.push(label) : children.set(label.parent_id, [label]);
  }
  const below = (parent: number | null, depth: number): Row[] =>
    (children.get(parent) ?? []).flatMap((label) => {
      const isOpen = isSearch || !closed.has(label.id);
      const row = { label, depth, hasChildren: children.has(label.id), isOpen };
      return [row, ...(isOpen ? below(label.id, depth + 1) : [])];
    });
  return below(null, 0);
}
