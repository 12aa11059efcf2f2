import type { Ref } from "react";
import { cx, ui } from "../../../lib/ui/styles";
import ringStyles from "../../annotations/viewer/Ring.module.css";
import { inContext, type ViewControl, Viewport } from "../../annotations/viewer/Viewport";
import type { Sight } from "../queries";
import styles from "./CloseLook.module.css";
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

/** Shows a patch beside its surroundings, or a whole image. The image pans and zooms. */
export function CloseLook({ sight, pieces, withContext, next, control }: Props) {
  const { circle } = sight;
  return (
    <figure className={styles.closeLook} data-sight={sight.id}>
      {circle && <Picture {...{ sight, pieces }} />}
      {(withContext || !circle) && (
        <Viewport {...viewOf(sight)} upcoming={next && [viewOf(next)]} control={control}>
          {() =>
            circle && (
              <g className={ringStyles.region}>
                <circle className={ringStyles.halo} cx={circle.x} cy={circle.y} r={circle.r} />
                <circle className={ringStyles.line} cx={circle.x} cy={circle.y} r={circle.r} />
              </g>
            )
          }
        </Viewport>
      )}
      <figcaption className={cx(ui.clipped, ui.muted)}>
        {circle && `${Math.round(2 * circle.r)} px across · `}
        {sight.filename}
      </figcaption>
    </figure>
  );
}
