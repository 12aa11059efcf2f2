import type { ReactNode } from "react";
import { ui } from "../../../lib/ui/styles";
import { useTree } from "../queries";
import { examplesOf, useExamples } from "./examples";
import styles from "./LabelCard.module.css";
import { Pictures } from "./Pictures";

const SHOWN = 3;

type Props = {
  labelId: number;
  /** An audit is blind, and an example could show an animal of the very image. */
  withPictures?: boolean;
  /** Beside its name. */
  children?: ReactNode;
};

/** What the catalogue says of a label, small enough to stand beside a review. */
export function LabelCard({ labelId, withPictures = true, children }: Props) {
  const tree = useTree();
  const all = useExamples();
  const label = tree.get(labelId);
  if (!label) return null;
  const own = examplesOf(all, label.id);
  // At a coarse level, the examples of the labels below stand for it.
  const examples = own.length
    ? own
    : all.filter(({ label_ids }) => label_ids.some((id) => tree.covers(label.id, id)));
  return (
    <article className={styles.labelCard} aria-label={`About ${label.name}`}>
      <header>
        <strong className={ui.clipped} title={label.name}>
          {label.name}
        </strong>
        {children}
      </header>
      {withPictures && <Pictures name={label.name} examples={examples.slice(0, SHOWN)} />}
      {label.description && <p>{label.description}</p>}
    </article>
  );
}
