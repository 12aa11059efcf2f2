import { memo, useEffect, useRef } from "react";
import { cx, ui } from "../../../lib/ui/styles";
import { useColours } from "../colours";
import type { Tree } from "../tree";
import labelsPageStyles from "./LabelsPage.module.css";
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
  const colourOf = useColours();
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
      className={labelsPageStyles.treeRow}
      tabIndex={-1}
      aria-label={label.name}
      aria-level={depth + 1}
      aria-selected={isSelected}
      aria-expanded={hasChildren ? isOpen : undefined}
      onPointerDown={() => select(label.id)}
    >
      <span className={ui.clipped} style={{ paddingLeft: depth * INDENT_PX }}>
        <span className={labelsPageStyles.fold} onPointerDown={() => hasChildren && fold(label.id)}>
          {hasChildren && (isOpen ? "▾" : "▸")}
        </span>
        <span className={labelsPageStyles.dot} style={{ background: colourOf(label.id) }} />
        {label.name}
      </span>
      <span className={cx(ui.clipped, ui.muted)}>{label.grouping ? "group" : label.rank}</span>
      <span className={ui.muted}>{label.aphia_id}</span>
      <span className={cx(ui.clipped, ui.muted)}>
        {label.grouping ?? names(tree.groups(label.id))}
      </span>
      <span className={cx(ui.clipped, ui.muted)}>{names(label.synonyms)}</span>
      <span className={ui.muted}>{label.kind}</span>
    </div>
  );
});
