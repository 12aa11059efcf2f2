import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { ui } from "../../../lib/ui/styles";
import { videosQuery } from "../../video/queries";
import styles from "./Glimpse.module.css";
import { galleryQuery } from "./queries";
import { ImageTile } from "./Thumbnail";

type Props = { volume: Schemas["Volume"]; imagesPath: string; map: ReactNode };

/** Shows a few of a volume's images, beside their map if they have one. */
export function Glimpse({ volume, imagesPath, map }: Props) {
  const choice = { size: 8, order: "most-annotations" } as const;
  const { data: gallery } = useQuery(galleryQuery(volume.id, choice, volume.task?.state));
  const { data: videos } = useQuery({ ...videosQuery(volume.id), enabled: !!gallery?.total });
  if (!gallery?.total) return null;
  const hasMap = !!map;
  return (
    <div className={hasMap ? styles.withMap : styles.withoutMap}>
      <section className={ui.stack}>
        <div className={ui.row}>
          <h2 className={ui.spacer}>
            {gallery.items[0]?.annotation_count
              ? "Images with the most annotations"
              : "First images"}
          </h2>
          {!!videos?.length && (
            <Link className={ui.button} to={imagesPath.replace(/images$/, "videos")}>
              {videos.length > 1 ? "Play the videos" : "Play the video"}
            </Link>
          )}
          <Link to={imagesPath}>See all</Link>
        </div>
        <ul className={styles.pictures}>
          {gallery.items.slice(0, hasMap ? 8 : 6).map((image) => (
            <li key={image.id}>
              <ImageTile image={image} to={`${imagesPath}/${image.id}`} />
            </li>
          ))}
        </ul>
      </section>
      {map}
    </div>
  );
}
