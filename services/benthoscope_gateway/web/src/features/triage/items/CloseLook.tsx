import type { Ref } from "react";
import { inContext, type ViewControl, Viewport } from "../../annotations/viewer/Viewport";
import type { Sight } from "../queries";
import { Picture } from "./Picture";
import type { Piece } from "./pictures";

type Props = {
  sight: Sight;
  pieces?: Piece[];
  withContext: boolean;
  next?: Sight;
  control?: Ref<ViewControl>;
};

const viewOf = (sight: Sight) => ({
  frame: sight,
  focus: sight.circle ? inContext({ ...sight, ...sight.circle, ref: `${sight.id}` }) : undefined,
});

/** A patch beside its place in the image, or a whole image. The image pans and zooms. */
export function CloseLook({ sight, pieces, withContext, next, control }: Props) {
  const { circle } = sight;
  return (
    <figure className="close-look" data-sight={sight.id}>
      {circle && <Picture {...{ sight, pieces }} />}
      {(withContext || !circle) && (
        <Viewport {...viewOf(sight)} upcoming={next && [viewOf(next)]} control={control}>
          {() =>
            circle && (
              <g className="region">
                <circle className="halo" cx={circle.x} cy={circle.y} r={circle.r} />
                <circle className="line" cx={circle.x} cy={circle.y} r={circle.r} />
              </g>
            )
          }
        </Viewport>
      )}
      <figcaption className="clipped muted">
        {circle && `${Math.round(2 * circle.r)} px across · `}
        {sight.filename}
      </figcaption>
    </figure>
  );
}
