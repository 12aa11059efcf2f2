import { MapFrame, positionText } from "../volumes/overview/MapFrame";
import styles from "../volumes/overview/PathMap.module.css";
import { project } from "../volumes/overview/projection";
import type { Preview } from "./queries";

const FRAME = { width: 540, height: 250, margin: 30 };

/** Draws the log's path, with a dot where it puts each image. */
export function LogMap({ preview: { path, image_places } }: { preview: Preview }) {
  const { points, metresPerPx } = project([...path, ...image_places], FRAME);
  const start = points[0];
  if (!start) return null;
  const dots = new Map(points.slice(path.length).map(({ x, y }) => [`${x} ${y}`, { x, y }]));
  return (
    <MapFrame
      title="Map of the log"
      size={FRAME}
      metresPerPx={metresPerPx}
      path={points.slice(0, path.length)}
      caption={`It starts at ${positionText(start)}.${dots.size ? " The dots are the images." : ""}`}
    >
      {[...dots].map(([key, { x, y }]) => (
        <circle key={key} className={styles.annotated} cx={x} cy={y} r={2.5} />
      ))}
      <text x={start.x - 14} y={start.y - 8}>
        Start
      </text>
    </MapFrame>
  );
}
