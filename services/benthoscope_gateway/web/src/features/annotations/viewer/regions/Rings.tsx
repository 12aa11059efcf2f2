import { can } from "../../../../lib/api/session";
import { useReviewTree } from "../../../labels/levels";
import type { Region } from "../../regions";
import { Handles } from "../drawing/Handles";
import type { Shapes } from "../drawing/useShapes";
import type { Sees } from "../Viewport";
import { Ring } from "./Ring";

// More than these make panning a mosaic slow, and cannot be told apart anyway.
const MOST_DRAWN = 1500;
const WORDS = {
  unreviewed: "",
  accepted: "✓",
  rejected: "✕",
  unsure: "? unsure",
  disputed: "! disputed",
  merged: "merged",
};

type Props = {
  regions: Region[];
  shapes: Shapes;
  scale: number;
  sees: Sees;
  outlined: boolean;
  /** A tool has the mouse, so there are no handles. */
  isDrawing: boolean;
};

/** Shapes that a click selects, and the handles of the selected one. */
export function Rings({ regions, shapes, scale, sees, outlined, isDrawing }: Props) {
  const tree = useReviewTree();
  const { selected } = shapes;
  const rank = ({ ref, status }: Region) =>
    ref === selected?.ref ? 0 : status === "unreviewed" ? 2 : 1;
  const drawn =
    regions.length > MOST_DRAWN
      ? regions
          .filter((region) => sees(region) || !rank(region))
          .sort((a, b) => rank(a) - rank(b) || (b.score ?? 0) - (a.score ?? 0))
          .slice(0, MOST_DRAWN)
      : regions;
  function guessFor({ ref, status, predicted_label_id }: Region) {
    const isAsked = ref === selected?.ref && status !== "accepted";
    const name = isAsked && tree.name(tree.atLevel(predicted_label_id));
    return name && `${name}?`;
  }
  return (
    <>
      {/* Small shapes lie on top, or a large one would keep them from being clicked. */}
      {drawn
        .toSorted((a, b) => b.r - a.r)
        .map(shapes.withDraft)
        .map((region) => (
          <Ring
            key={region.ref}
            region={region}
            scale={scale}
            outlined={outlined}
            labelId={tree.allAtLevel(region.label_ids)[0]}
            selected={region.ref === selected?.ref}
            caption={tree.caption(region.label_ids) || guessFor(region) || WORDS[region.status]}
            onClick={() => shapes.select(region.ref)}
          />
        ))}
      {selected && !isDrawing && can("annotator") && (
        <Handles
          limits={selected}
          geometry={shapes.withDraft(selected).geometry}
          scale={scale}
          // A drag that was meant to pan would shift the outline off its animal, and confirm it.
          staysInPlace={selected.outline_source === "automatic"}
          onDraft={shapes.preview}
          onChange={(geometry) => {
            shapes.preview(geometry);
            shapes.commit();
          }}
        />
      )}
    </>
  );
}
