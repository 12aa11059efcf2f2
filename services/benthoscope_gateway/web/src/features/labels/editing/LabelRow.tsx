import { memo, useEffect, useRef } from "react";
import type { Tree } from "../tree";
import type { Row } from "./outline";

const INDENT_PX = 16;

type Props = Row & {
  tree: Tree;
  isSelected: boolean;
  select: (id: number) => void;
  fold: (id: number) => void;
};

export const LabelRow = memo((props: Props) => {
  const { label, depth, hasChildren, isOpen, tree, isSelected, select, fold } = props;
  const row = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isSelected) row.current?.scrollIntoView({ block: "nearest" });
  }, [isSelected]);
  const names = (labels: { name: string }[]) => labels.map(({ name }) => name).join(", ");
  return (
    <div
      ref={row}
      id={`label-${label.id}`}
      role="treeitem"
      tabIndex={-1}
      aria-label={label.name}
      aria-level={depth + 1}
      aria-selected={isSelected}
      aria-expanded={hasChildren ? isOpen : undefined}
      onPointerDown={() => select(label.id)}
    >
      <span className="clipped" style={{ paddingLeft: depth * INDENT_PX }}>
        <span className="fold" onPointerDown={() => hasChildren && fold(label.id)}>
          {hasChildren && (isOpen ? "▾" : "▸")}
        </span>
        {label.name}
      </span>
      <span className="clipped muted">{label.grouping ? "group" : label.rank}</span>
      <span className="muted">{label.aphia_id}</span>
      <span className="clipped muted">{label.grouping ?? names(tree.groups(label.id))}</span>
      <span className="clipped muted">{names(label.synonyms)}</span>
      <span className="muted">{label.kind}</span>
    </div>
  );
});
