import { useQuery } from "@tanstack/react-query";
import { patchesQuery } from "../../../lib/api/pictures";
import { cx } from "../../../lib/ui/styles";
import { sightingsQuery } from "../../video/tracks/queries";
import gridStyles from "./Grid.module.css";
import peekStyles from "./Peek.module.css";
import { Patch } from "./Tile";

const SHOWN = 10;

/** The same animal from its first sighting to its last. */
export function Track({ regionId }: { regionId: number }) {
  const { data: all = [] } = useQuery(sightingsQuery(regionId));
  const count = Math.min(SHOWN, all.length);
  const frames = Array.from(
    { length: count },
    (_, n) => all[Math.round((n * (all.length - 1)) / Math.max(count - 1, 1))] ?? [],
  ).flat();
  const { data: patches } = useQuery(patchesQuery(frames, false));
  return (
    <ul className={peekStyles.track} aria-label="Its sightings">
      {patches &&
        frames.map((frame, at) => (
          <li
            key={frame.id}
            className={
              frame.id === regionId
                ? cx(gridStyles.tile, peekStyles.tile, gridStyles.cursor)
                : cx(gridStyles.tile, peekStyles.tile)
            }
          >
            <Patch region={frame} picture={patches[at]} />
          </li>
        ))}
    </ul>
  );
}
