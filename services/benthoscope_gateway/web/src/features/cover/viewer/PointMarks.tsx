import type { Sees } from "../../annotations/viewer/Viewport";
import { useColours } from "../../labels/colours";
import type { Tree } from "../../labels/tree";
import type { SamplePoint } from "../answerWrites";
import { refOf } from "../answerWrites";
import { Crosshair } from "../Crosshair";
import { isOpen, shownLabel, suggestedLabel } from "../labelling";
import styles from "./PointMarks.module.css";

// In pixels of the screen.
const SMALL = { gap: 4, reach: 12 };
const LARGE = { gap: 9, reach: 34 };
// Names need about this much of the screen's width for each point, or they would cover the image.
const NAMED_SPACING_PX = 110;

type Props = {
  points: SamplePoint[];
  inHand?: SamplePoint;
  tree: Tree;
  scale: number;
  sees: Sees;
  onClick: (point: SamplePoint) => void;
};

/** An image's points. The one in hand shows its label, or else the suggestion that Enter gives. */
export function PointMarks({ points, inHand, tree, scale, sees, onClick }: Props) {
  const colourOf = useColours();
  const px = 1 / scale;
  const area = (points[0]?.image_width ?? 0) * (points[0]?.image_height ?? 0);
  const hasRoom = scale * Math.sqrt(area / points.length) > NAMED_SPACING_PX;
  const others = points.filter((point) => point !== inHand && sees({ ...point, r: 0 }));

  function captionOf(point: SamplePoint): string {
    if (!isOpen(point))
      return point === inHand || hasRoom ? tree.name(shownLabel(point, tree)) : "";
    const suggested = point === inHand && suggestedLabel(point, tree);
    return suggested ? `${tree.name(suggested)}?` : "";
  }
  return [...others, ...(inHand ? [inHand] : [])].map((point) => {
    const { x, y } = point;
    const { gap, reach } = point === inHand ? LARGE : SMALL;
    const colour = isOpen(point) ? undefined : colourOf(shownLabel(point, tree));
    return (
      <g
        key={refOf(point)}
        className={styles.point}
        opacity={point.is_set_aside ? 0.4 : 1}
        data-point={point.id}
        aria-current={point === inHand || undefined}
      >
        <Crosshair {...{ x, y, colour }} gap={gap * px} reach={reach * px} />
        {/* biome-ignore lint/a11y/noStaticElementInteractions: Keys go to each point too. */}
        <circle
          {...{ cx: x, cy: y, r: (SMALL.reach + 3) * px }}
          stroke={point.is_extra ? (colour ?? "#fff") : undefined}
          onClick={() => onClick(point)}
          // It is a hasty click, and places no extra point.
          onDoubleClick={(event) => event.stopPropagation()}
        />
        <text x={x} y={y - (reach + 6) * px} fontSize={13 * px} strokeWidth={3 * px}>
          {captionOf(point)}
        </text>
      </g>
    );
  });
}
