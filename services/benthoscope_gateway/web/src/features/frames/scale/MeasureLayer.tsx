import { OwnedPart } from "../OwnedPart";
import styles from "./MeasureLayer.module.css";
import { Beyond } from "./NearStrip";
import { lengthText } from "./scale";
import type { Measures } from "./useMeasures";

const DOT_PX = 9;

/** The laser dots, the lengths and an oblique frame's near strip, over the image. */
export function MeasureLayer({ measures, scale }: { measures: Measures; scale: number }) {
  const px = 1 / scale;
  const { frame } = measures;
  const dots = frame?.laser_dots;
  const square = (x = 0, y = 0) => {
    const half = DOT_PX * px;
    return `M${x - half} ${y}L${x} ${y - half}L${x + half} ${y}L${x} ${y + half}Z`;
  };
  return (
    <>
      {frame?.perspective && <Beyond frame={frame} strip={frame.perspective.near_strip} />}
      {frame?.overlaps_id && (
        <OwnedPart
          width={frame.width}
          height={frame.height}
          outline={frame.owned_outline}
          isFaint
        />
      )}
      <g className={styles.measures}>
        {dots && (
          <path className={styles.lasers} d={square(dots[0], dots[1]) + square(dots[2], dots[3])} />
        )}
        {measures.lengths.map((length) => {
          const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = length.line;
          return (
            <g key={length.ref}>
              <line {...{ x1, y1, x2, y2 }} />
              <text
                x={(x1 + x2) / 2}
                y={Math.max(y1, y2) + 16 * px}
                fontSize={13 * px}
                strokeWidth={3 * px}
              >
                {lengthText(length)}
              </text>
            </g>
          );
        })}
      </g>
    </>
  );
}
