import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { counted, figure, number } from "../../../lib/ui/format";
import { ui } from "../../../lib/ui/styles";
import styles from "./PathMap.module.css";
import { project, roundLength } from "./projection";

const FRAME = { width: 340, height: 200, margin: 26 };
const LONGEST_BAR_PX = 100;

const degrees = (value: number, [positive, negative]: string) =>
  `${Math.abs(value).toFixed(4)}° ${value < 0 ? negative : positive}`;

type Props = { map: Schemas["PathMap"]; imagesPath: string };

/** Draws the vehicle's path. An image's dot grows with its annotations, and leads to the image. */
export function PathMap({ map: { places, positioned_images }, imagesPath }: Props) {
  const { points, metresPerPx } = project(places, FRAME);
  const start = points[0];
  if (!start) return null;
  const most = Math.max(1, ...places.map(({ annotation_count }) => annotation_count));
  const bar = roundLength(LONGEST_BAR_PX * metresPerPx);
  const line = points.map(({ x, y, starts_line }) => `${starts_line ? "M" : "L"}${x} ${y}`);
  return (
    <figure className={styles.map}>
      <svg viewBox={`0 0 ${FRAME.width} ${FRAME.height}`}>
        <title>Map of the path</title>
        <path d={line.join("")} />
        {points.map(({ image_id, filename, x, y, annotation_count: count }) => (
          <Link key={image_id} to={`${imagesPath}/${image_id}`} tabIndex={-1}>
            <circle
              className={count ? styles.annotated : undefined}
              cx={x}
              cy={y}
              r={1.5 + 3.5 * Math.sqrt(count / most)}
            >
              <title>{`${filename}: ${counted(count, "annotation")}`}</title>
            </circle>
          </Link>
        ))}
        <path d={`M10 ${FRAME.height - 13}v4h${bar / metresPerPx}v-4`} />
        <text x={16 + bar / metresPerPx} y={FRAME.height - 8}>
          {bar < 1000 ? `${figure(bar)} m` : `${figure(bar / 1000)} km`}
        </text>
        <text x={FRAME.width - 28} y={17}>
          N ↑
        </text>
      </svg>
      <figcaption className={ui.muted}>
        It starts at {degrees(start.latitude, "NS")}, {degrees(start.longitude, "EW")}. Larger dots
        have more annotations.
        {places.length < positioned_images &&
          ` It shows ${number(places.length)} of ${number(positioned_images)} positions.`}
      </figcaption>
    </figure>
  );
}
