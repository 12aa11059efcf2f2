import { useMemo } from "react";
import { ui } from "../../lib/ui/styles";
import { MapCanvas } from "../maps/MapCanvas";
import { positionText, projected } from "../maps/projection";
import { Mark, PLAIN } from "../maps/readings";
import type { Preview } from "./queries";

const ON_THE_PATH = { ...PLAIN, mark: Mark.nothing };

/** Draws the log's path, with a dot where it puts each image. */
export function LogMap({ preview: { path, image_places } }: { preview: Preview }) {
  const shown = useMemo(
    () => ({
      places: projected([
        ...path.map((each) => ({ ...each, startsLine: each.starts_line })),
        ...image_places.map((each) => ({ ...each, startsLine: true })),
      ]),
      readings: [...path.map(() => ON_THE_PATH), ...image_places.map(() => PLAIN)],
    }),
    [path, image_places],
  );
  const start = shown.places[0];
  if (!start) return null;
  return (
    <figure className={ui.stack}>
      <MapCanvas
        title="Map of the log"
        isInline
        {...shown}
        names={[{ key: 0, text: "Start", at: start }]}
      />
      <figcaption className={ui.muted}>
        It starts at {positionText(start, 4)}.
        {image_places.length > 0 && " The dots are the images."}
      </figcaption>
    </figure>
  );
}
