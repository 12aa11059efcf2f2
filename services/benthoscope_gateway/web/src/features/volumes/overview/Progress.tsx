import { useQuery } from "@tanstack/react-query";
import { tallyQuery } from "../../../lib/api/queries";
import { counted, number } from "../../../lib/ui/format";
import styles from "./Progress.module.css";
import type { Card } from "./queries";

/** Says in a few words where the work on a volume stands. */
export function standing(card: Card): string {
  if (card.activity) return `${card.activity}…`;
  if (!card.image_count) return "No images yet";
  if (card.finished_images && card.finished_images >= card.searched_images) {
    const some = `${number(card.finished_images)} of ${counted(card.image_count, "image")}`;
    return card.finished_images < card.image_count
      ? `Review finished on ${some}`
      : "Review finished";
  }
  if (card.searched_images) return "Reviewing the detector’s finds";
  return card.job_count ? "Picking animals" : "Not searched yet";
}

function milestones(card: Card, tracks = card.annotation_count) {
  const { image_count: images, annotation_count, annotated_images } = card;
  const inTracks = tracks < annotation_count ? `, as sightings in ${counted(tracks, "track")}` : "";
  const ofImages = (name: string, count: number) => ({
    name,
    share: images && count / images,
    figure: number(count),
    detail: `of ${counted(images, "image")}`,
  });
  return [
    { name: "Images", share: images && 1, figure: number(images), detail: "in the volume" },
    {
      name: "Annotations",
      share: annotation_count && 1,
      figure: number(annotation_count),
      detail: annotation_count ? `on ${counted(annotated_images, "image")}${inTracks}` : "so far",
    },
    ofImages("Searched by a detector", card.searched_images),
    ofImages("Detector’s finds reviewed", card.finished_images),
  ];
}

const Bar = ({ share }: { share: number }) => (
  <span className={styles.bar}>
    <span style={{ width: `${100 * share}%` }} />
  </span>
);

/** A bar with a part for each milestone. */
export function ProgressBar({ card }: { card: Card }) {
  return (
    <span className={styles.parts} aria-hidden>
      {milestones(card).map(({ name, share }) => (
        <Bar key={name} share={share} />
      ))}
    </span>
  );
}

/** The same bar, with each milestone's figures. */
export function Milestones({ card }: { card: Card }) {
  const { data: tally } = useQuery({ ...tallyQuery(card.id), enabled: card.annotation_count > 1 });
  // The two are fetched apart, so one of them may be out of date.
  const tracks = tally?.accepted === card.annotation_count ? tally.tracks : undefined;
  return (
    <dl className={styles.milestones}>
      {milestones(card, tracks).map(({ name, share, figure, detail }) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            <strong>{figure}</strong> {detail}
            <Bar share={share} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
