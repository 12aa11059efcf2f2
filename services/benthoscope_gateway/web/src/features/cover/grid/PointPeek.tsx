import { cx, ui } from "../../../lib/ui/styles";
import { Viewport } from "../../annotations/viewer/Viewport";
import gridStyles from "../../review/grid/Grid.module.css";
import peekStyles from "../../review/grid/Peek.module.css";
import type { SamplePoint } from "../answerWrites";
import { Crosshair } from "../Crosshair";
import { PointOpinions } from "../PointOpinions";
import { PointPatch } from "./PointTile";
import type { Patch } from "./pages";

const CONTEXT_PATCHES = 3;

/** Shows one point enlarged, beside its surroundings in the image. */
export function PointPeek({ point, patch }: { point: SamplePoint; patch?: Patch }) {
  const { x, y, id } = point;
  const focus = patch && { x, y, side: CONTEXT_PATCHES * patch.square.side, key: `${id}` };
  return (
    <figure className={peekStyles.peek}>
      <div className={cx(gridStyles.tile, peekStyles.tile)}>
        <PointPatch point={point} patch={patch} />
      </div>
      <Viewport frame={point} focus={focus}>
        {(scale) => <Crosshair {...{ x, y }} gap={8 / scale} reach={30 / scale} />}
      </Viewport>
      <PointOpinions point={point} />
      <figcaption className={ui.clipped}>
        {point.filename} · {point.number ? `point ${point.number}` : "an extra point"}
      </figcaption>
    </figure>
  );
}
