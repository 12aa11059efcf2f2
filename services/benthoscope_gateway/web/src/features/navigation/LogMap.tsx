import { figure } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import styles from "../volumes/overview/PathMap.module.css";
import { project, roundLength } from "../volumes/overview/projection";
import type { Preview } from "./queries";

const FRAME = { width: 540, height: 250, margin: 30 };
const LONGEST_BAR_PX = 120;

/** Draws the log's path, with a dot where it puts each image. */
export function LogMap({ preview: { path, image_places } }: { preview: Preview }) {
  const { points, metresPerPx } = project([...path, ...image_places], FRAME);
  const start = points[0];
  if (!start) return null;
  const bar = roundLength(LONGEST_BAR_PX * metresPerPx);
  const line = points
    .slice(0, path.length)
    .map(({ x, y, starts_line }) => `${starts_line ? "M" : "L"}${x} ${y}`);
  const dots = new Map(points.slice(path.length).map(({ x, y }) => [`${x} ${y}`, { x, y }]));
  return (
    <figure className={styles.map}>
      <svg viewBox={`0 0 ${FRAME.width} ${FRAME.height}`}>
        <title>Map of the log</title>
        <path d={line.join("")} />
        {[...dots].map(([key, { x, y }]) => (
          <circle key={key} className={styles.annotated} cx={x} cy={y} r={2.5} />
        ))}
        <text x={start.x - 14} y={start.y - 8}>
          Start
        </text>
        <path d={`M10 ${FRAME.height - 13}v4h${bar / metresPerPx}v-4`} />
        <text x={16 + bar / metresPerPx} y={FRAME.height - 8}>
          {bar < 1000 ? `${figure(bar)} m` : `${figure(bar / 1000)} km`}
        </text>
        <text x={FRAME.width - 28} y={17}>
          N ↑
        </text>
      </svg>
      <figcaption className={ui.muted}>
        It starts at latitude {start.latitude.toFixed(5)}°, longitude {start.longitude.toFixed(5)}°.
        {image_places.length > 0 && " The dots are the images."}
      </figcaption>
    </figure>
  );
}
