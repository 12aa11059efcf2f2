import { useEffect, useRef } from "react";
import { counted, figure, number } from "../../../../lib/ui/format";
import { keepFocus } from "../../../../lib/ui/keys";
import { cx, ui } from "../../../../lib/ui/styles";
import { useColours } from "../../../labels/colours";
import { useReviewTree } from "../../../labels/levels";
import { SHAPE_NAMES } from "../../geometry";
import { isInBulk } from "../../opinions";
import type { Region } from "../../regions";
import styles from "./AnnotationList.module.css";

// A mosaic has thousands, and rows for all of them would slow every change.
const MOST_LISTED = 300;

type Props = { regions: Region[]; selected?: Region; onChoose: (region: Region) => void };

/** Returns words such as "box", "automatic outline" or "circle, by the model". */
export function shapeText(region: Region): string {
  const { geometry, outline_source } = region;
  const shape = outline_source ? `${outline_source} outline` : SHAPE_NAMES[geometry.shape];
  return isInBulk(region) ? `${shape}, by the model` : shape;
}

/** An image's annotations, from left to right. */
export function AnnotationList({ regions, selected, onChoose }: Props) {
  const tree = useReviewTree();
  const colourOf = useColours();
  const list = useRef<HTMLUListElement>(null);
  const all = regions
    .filter(({ status }) => status === "accepted" || status === "disputed")
    .sort((a, b) => a.x - b.x);
  const at = all.findIndex(({ ref }) => ref === selected?.ref);
  const start = Math.max(at, 0) - (Math.max(at, 0) % MOST_LISTED);
  const listed = all.slice(start, start + MOST_LISTED);
  useEffect(() => {
    list.current?.children[at - start]?.scrollIntoView({ block: "nearest" });
  }, [at, start]);

  function row(region: Region) {
    const { ref, label_ids, tag_ids = [], note, size, status } = region;
    const name = status === "disputed" ? "Disputed" : tree.caption(label_ids) || "No label";
    const details = [shapeText(region), ...tag_ids.map((id) => tree.name(id)), note && `“${note}”`];
    const text = details.filter(Boolean).join(" · ");
    return (
      <li key={ref}>
        <button
          type="button"
          aria-pressed={ref === selected?.ref}
          title={`${name}: ${text}`}
          onClick={() => onChoose(region)}
          {...keepFocus}
        >
          <i style={{ background: colourOf(tree.allAtLevel(label_ids)[0]) }} />
          <span className={ui.clipped}>{name}</span>
          <span>{size && `${figure(size.length_cm)} cm`}</span>
          <small className={cx(ui.clipped, ui.muted)}>{text}</small>
        </button>
      </li>
    );
  }
  return (
    <section className={styles.list} aria-label="Annotations of this image">
      <h2>{counted(all.length, "annotation")}</h2>
      <ul ref={list}>{listed.map(row)}</ul>
      {listed.length < all.length && (
        <p className={ui.muted}>
          These are {number(start + 1)} to {number(start + listed.length)} from the left. Select
          another in the image to list those near it.
        </p>
      )}
    </section>
  );
}
