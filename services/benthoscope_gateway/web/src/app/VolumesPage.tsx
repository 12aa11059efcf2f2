import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { Archive } from "../features/archives/Archive";
import { Pull } from "../features/sync/Pull";
import { NewVolume } from "../features/volumes/NewVolume";
import { cardsQuery } from "../features/volumes/overview/queries";
import { VolumeCards } from "../features/volumes/overview/VolumeCards";
import { can } from "../lib/api/session";
import { Pending } from "../lib/ui/states";
import { cx, ui } from "../lib/ui/styles";

// With more cards than one row holds, the upload boxes may lie below the edge of the window.
const CARDS_A_ROW = 4;

export function VolumesPage() {
  const query = useQuery(cardsQuery);
  const adding = useRef<HTMLHeadingElement>(null);
  const cards = query.data;
  if (!cards) return <Pending query={query} what="the volumes" />;
  return (
    <main className={cx(ui.page, ui.roomy)}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Volumes</h1>
        {can("admin") && cards.length > CARDS_A_ROW && (
          <button type="button" onClick={() => adding.current?.scrollIntoView()}>
            Add a volume
          </button>
        )}
      </div>
      <p className={ui.muted}>
        A volume holds the images of one survey. Benthoscope shows you what stands out in them, you
        pick the animals, and it learns to find the rest.
      </p>
      {cards.length > 0 && <VolumeCards cards={cards} />}
      {can("admin") ? (
        <>
          <h2 ref={adding} className={ui.heading}>
            {cards.length ? "Add a volume" : "Start with a folder of images"}
          </h2>
          <NewVolume />
          <Pull />
        </>
      ) : (
        <p className={ui.muted}>
          {!cards.length && "There are no volumes yet. "}Only an admin of this project adds volumes.
        </p>
      )}
      {can("admin") && <Archive />}
    </main>
  );
}
