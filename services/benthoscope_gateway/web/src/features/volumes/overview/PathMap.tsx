import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { counted, number } from "../../../lib/ui/format";
import { MapFrame, positionText } from "./MapFrame";
import styles from "./PathMap.module.css";
import { project } from "./projection";

const FRAME = { width: 340, height: 200, margin: 26 };

type Props = { map: Schemas["PathMap"]; imagesPath: string };

/** Draws the vehicle's path. An image's dot grows with its annotations, and leads to the image. */
export function PathMap({ map: { places, positioned_images }, imagesPath }: Props) {
  const { points, metresPerPx } = project(places, FRAME);
  const start = points[0];
  if (!start) return null;
  const most = Math.max(1, ...places.map(({ annotation_count }) => annotation_count));
  const caption = (
    <>
      It starts at {positionText(start)}. Larger dots have more annotations.
      {places.length < positioned_images &&
        ` It shows ${number(places.length)} of ${number(positioned_images)} positions.`}
    </>
  );
  return (
    <MapFrame title="Map of the path" size={FRAME} path={points} {...{ metresPerPx, caption }}>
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
    </MapFrame>
  );
}
