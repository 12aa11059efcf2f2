import { useMemo } from "react";
import { Link, useNavigate } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { counted, number } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { breaksOf } from "./classes";
import { MapCanvas } from "./MapCanvas";
import { positionText, projected } from "./projection";
import { readingOf, UNREVIEWED } from "./readings";

type Props = { volumeId: number; map: Schemas["PathMap"]; imagesPath: string };

/** The small map of a volume's overview, which is coloured by the numbers of annotations. */
export function PathMap({ volumeId, map, imagesPath }: Props) {
  const navigate = useNavigate();
  const shown = useMemo(() => {
    const places = projected(map.places.map((each) => ({ ...each, startsLine: each.starts_line })));
    // An image without annotations may not be reviewed, so it must not look like one with none.
    const readings = places.map(({ annotation_count: count }) =>
      count ? readingOf("known", count, 1) : UNREVIEWED,
    );
    return { places, readings, breaks: breaksOf(readings) };
  }, [map]);
  const { places } = shown;
  const start = places[0];
  if (!start) return null;
  return (
    <section className={ui.stack}>
      <div className={ui.row}>
        <h2 className={ui.spacer}>Path</h2>
        <Link to={`/volumes/${volumeId}/map`}>Open the map</Link>
      </div>
      <MapCanvas
        title="Map of the path"
        isInline
        {...shown}
        onOpen={(index) => navigate(`${imagesPath}/${places[index]?.image_id}`)}
        card={({ index }) => (
          <>
            <p className={ui.clipped}>{places[index]?.filename}</p>
            <p className={ui.muted}>
              {counted(places[index]?.annotation_count ?? 0, "annotation")}
            </p>
          </>
        )}
      />
      <small className={ui.muted}>
        It starts at {positionText(start, 4)}. Brighter dots have more annotations.
        {places.length < map.positioned_images &&
          ` It shows ${number(places.length)} of ${number(map.positioned_images)} positions.`}
      </small>
    </section>
  );
}
