import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { imageQuery } from "../../lib/api/queries";
import { cx, ui } from "../../lib/ui/styles";
import { Thumbnail } from "../volumes/overview/Thumbnail";
import type { Dot } from "./dots";
import styles from "./MapPage.module.css";
import type { ImagePlace } from "./places";
import { positionText } from "./projection";
import type { Measure, Reading } from "./readings";
import { jointText, readingText } from "./wording";

// A mouse that only passes over an image asks the server for nothing.
const REST_MS = 150;

type Props = {
  dot: Dot;
  place: ImagePlace;
  reading: Reading;
  measure: Measure;
  namesVolume: boolean;
};

/** Describes a dot, and the image that a click on it opens. */
export function ImageCard({ dot, place, reading, measure, namesVolume }: Props) {
  const [restedOn, setRestedOn] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setRestedOn(place.imageId), REST_MS);
    return () => clearTimeout(timer);
  }, [place.imageId]);
  const hasRested = restedOn === place.imageId;
  const { data: image } = useQuery({ ...imageQuery(place.imageId), enabled: hasRested });
  const where = [namesVolume && place.volume.name, place.transect].filter(Boolean).join(", ");
  return (
    <>
      {dot.images > 1 && <strong className={styles.joint}>{jointText(dot, measure)}</strong>}
      <Thumbnail imageId={hasRested ? place.imageId : null} />
      <strong className={cx(ui.clipped, styles.filename)}>
        <bdi>{image?.filename ?? "…"}</bdi>
      </strong>
      {reading.state && <p>{readingText(reading, measure)}</p>}
      {where && <p className={cx(ui.muted, ui.clipped)}>{where}</p>}
      <p className={ui.muted}>{positionText(place)}</p>
    </>
  );
}
