import type { Ref } from "react";
import { cx, ui } from "../../../lib/ui/styles";
import ringStyles from "../../annotations/viewer/regions/Ring.module.css";
import { inContext, type ViewControl, Viewport } from "../../annotations/viewer/Viewport";
import type { ShownItem } from "../queries";
import styles from "./CloseLook.module.css";
import { Picture } from "./Picture";
import type { Piece } from "./pictures";

type Props = {
  item: ShownItem;
  pieces?: Piece[];
  withContext: boolean;
  next?: ShownItem;
  control?: Ref<ViewControl>;
};

const viewOf = (item: ShownItem) => ({
  frame: item,
  focus: item.circle ? inContext({ ...item, ...item.circle, ref: `${item.id}` }) : undefined,
});

/** Shows a patch beside its surroundings, or a whole image. The image pans and zooms. */
export function CloseLook({ item, pieces, withContext, next, control }: Props) {
  const { circle } = item;
  return (
    <figure className={styles.closeLook} data-item-id={item.id}>
      {circle && <Picture {...{ item, pieces }} />}
      {(withContext || !circle) && (
        <Viewport {...viewOf(item)} upcoming={next && [viewOf(next)]} control={control}>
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
        {item.filename}
      </figcaption>
    </figure>
  );
}
