import { nanoid } from "nanoid";
import { useRef, useState } from "react";
import { type Geometry, ofCircle, type Point } from "../../annotations/geometry";
import { DrawingSurface } from "../../annotations/viewer/drawing/DrawingSurface";
import { Handles } from "../../annotations/viewer/drawing/Handles";
import { DraggedSketch } from "../../annotations/viewer/drawing/Sketches";
import { Ring } from "../../annotations/viewer/regions/Ring";
import { OwnedPart } from "../../frames/OwnedPart";
import { useReviewTree } from "../../labels/levels";
import styles from "./MarkLayer.module.css";
import type { Mark, Unit } from "./queries";
import { type Marks, reshaped } from "./useMarks";

type Props = { unit: Unit; marking: Marks; scale: number; drawsCircles: boolean };

/** Draws the marks of a unit, and dims the image outside it. A click marks, and a drag pans. */
export function MarkLayer({ unit, marking, scale, drawsCircles }: Props) {
  const tree = useReviewTree();
  const [draft, setDraft] = useState<Geometry>();
  const { left, top, right, bottom } = unit.tile;
  const selected =
    marking.selected && (draft ? reshaped(marking.selected, draft) : marking.selected);

  // A reply may come during a drag, and the undo step must be made from the marks as they are then.
  const latest = useRef(marking);
  latest.current = marking;
  function add(mark: Mark) {
    const { x, y } = mark;
    if (x >= left && x <= right && y >= top && y <= bottom) latest.current.put(mark);
  }
  const addAt = (centre: Point) => add(marking.newAt(centre));
  function change(mark: Mark, geometry: Geometry) {
    latest.current.put(reshaped(mark, geometry));
    latest.current.select(mark.key);
    setDraft(undefined);
  }
  function ring(mark: Omit<Mark, "key">, status: "accepted" | "unreviewed") {
    const label_ids = tree.allAtLevel(mark.label_id ? [mark.label_id] : []);
    const region = { ...mark, status, label_ids, outline: null };
    return { region, scale, caption: tree.caption(label_ids) };
  }
  return (
    <g>
      <OwnedPart width={unit.image_width} height={unit.image_height} outline={unit.owned_outline} />
      <path
        className={styles.outside}
        d={`M0 0H${unit.image_width}V${unit.image_height}H0Z M${left} ${top}H${right}V${bottom}H${left}Z`}
      />
      <DrawingSurface limits={unit} onClick={addAt} />
      {marking.marks
        .toSorted((a, b) => b.r - a.r)
        .map((mark) => (
          <Ring
            key={mark.key}
            {...ring(mark.key === selected?.key ? selected : mark, "accepted")}
            selected={mark.key === selected?.key}
            onClick={() => marking.select(mark.key)}
          />
        ))}
      <g className={styles.unmarked}>
        {marking.unmarked.map((found) => (
          <Ring
            key={`${found.x} ${found.y} ${found.r}`}
            {...ring(found, "unreviewed")}
            onClick={() => marking.put({ ...found, key: nanoid() })}
          />
        ))}
      </g>
      {selected && !drawsCircles && (
        <Handles
          limits={unit}
          geometry={selected.geometry ?? ofCircle(selected)}
          scale={scale}
          onDraft={setDraft}
          onChange={(geometry) => change(selected, geometry)}
        />
      )}
      {drawsCircles && (
        <DraggedSketch
          limits={unit}
          scale={scale}
          shape="circle"
          onDraw={(geometry) => add(reshaped(marking.newAt({ x: 0, y: 0 }), geometry))}
          onClick={addAt}
        />
      )}
    </g>
  );
}
