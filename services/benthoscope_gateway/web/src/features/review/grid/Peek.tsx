import { cx, ui } from "../../../lib/ui/styles";
import { sizeText } from "../../annotations/outlines";
import type { Region } from "../../annotations/regions";
import { Ring } from "../../annotations/viewer/regions/Ring";
import { inContext, Viewport } from "../../annotations/viewer/Viewport";
import { WhoSaidWhat } from "../../annotations/WhoSaidWhat";
import { useTree } from "../../labels/queries";
import gridStyles from "./Grid.module.css";
import styles from "./Peek.module.css";
import { Patch } from "./Tile";
import { Track } from "./Track";

type Props = { region: Region; picture?: HTMLImageElement | null; volumeName?: string };

/** Shows one patch enlarged, beside its surroundings in the image. */
export function Peek({ region, picture, volumeName }: Props) {
  const tree = useTree();
  return (
    <figure className={styles.peek}>
      <div className={cx(gridStyles.tile, styles.tile)}>
        <Patch region={region} picture={picture} />
      </div>
      <Viewport frame={region} focus={inContext(region)}>
        {(scale) => (
          <>
            {region.annotations.map((other) => (
              <Ring
                key={other.region_id}
                region={{ ...other, outline: null, status: "accepted" }}
                scale={scale}
                caption="✓"
              />
            ))}
            <Ring region={region} scale={scale} selected />
          </>
        )}
      </Viewport>
      {region.track_length > 1 && <Track regionId={region.id} />}
      <WhoSaidWhat region={region} />
      {region.note && <p className={styles.note}>✎ {region.note}</p>}
      <figcaption className={ui.clipped}>
        {volumeName && `${volumeName} · `}
        {region.filename} · {Math.round(2 * region.r)} px across
        {region.size && ` · ${sizeText(region)}`}
        {region.tag_ids.map((id) => ` · ${tree.name(id)}`)}
        {region.score !== null && ` · score ${region.score.toFixed(2)}`}
        {region.track_length > 1 && ` · ${region.track_length} sightings`}
      </figcaption>
    </figure>
  );
}
