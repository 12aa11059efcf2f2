import { Link } from "react-router";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { ProgressBar, standing } from "./Progress";
import type { Card } from "./queries";
import { Thumbnail } from "./Thumbnail";
import styles from "./VolumeCards.module.css";

export function VolumeCards({ cards }: { cards: Card[] }) {
  return (
    <ul className={styles.volumes}>
      {cards.map((card) => (
        <li key={card.id}>
          <Link to={`/volumes/${card.id}`} title={card.name}>
            <Thumbnail imageId={card.cover_image_id} />
            <span className={styles.text}>
              <strong className={ui.clipped}>{card.name}</strong>
              <span className={cx(ui.muted, ui.clipped)}>
                {counted(card.image_count, "image")}, {counted(card.annotation_count, "annotation")}
              </span>
              <ProgressBar card={card} />
              {card.unsent_count ? (
                <span className={ui.warning}>
                  ⚠ {counted(card.unsent_count, "file")} not uploaded
                </span>
              ) : (
                <span className={ui.clipped}>{standing(card)}</span>
              )}
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}
