import { useQuery } from "@tanstack/react-query";
import { useCallback, useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { counted, number } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { thumbnailQuery } from "./queries";
import styles from "./Thumbnail.module.css";

/** A small picture of an image. It is fetched once it is about to come into view. */
export function Thumbnail({ imageId }: { imageId: number | null }) {
  const [isNear, setNear] = useState(false);
  const watch = useCallback((element: Element | null) => {
    if (!element) return;
    const observer = new IntersectionObserver((entries) => {
      if (entries.some((each) => each.isIntersecting)) setNear(true);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  const { data, error } = useQuery({
    ...thumbnailQuery(imageId ?? 0),
    enabled: isNear && imageId !== null,
  });
  return (
    <span ref={watch} className={styles.thumbnail} data-part="thumbnail">
      {data && <img src={data.src} alt="" />}
      {error && <small title={error.message}>It cannot be read</small>}
    </span>
  );
}

/** A link to an image, with its picture, its name and its number of annotations. */
export function ImageTile({ image, to }: { image: Schemas["GalleryImage"]; to: string }) {
  const { id, filename, annotation_count: count, unusable } = image;
  return (
    <Link className={cx(styles.tile, unusable && styles.unusable)} to={to} title={filename}>
      <Thumbnail imageId={id} />
      {/* The names of a dive differ at their ends, so a long one loses its start. */}
      <span className={cx(ui.clipped, styles.name)}>
        <bdi>{filename}</bdi>
      </span>
      {count > 0 && (
        <span className={styles.count} role="img" aria-label={counted(count, "annotation")}>
          {number(count)}
        </span>
      )}
      {unusable && <span className={styles.flag}>unusable</span>}
    </Link>
  );
}
