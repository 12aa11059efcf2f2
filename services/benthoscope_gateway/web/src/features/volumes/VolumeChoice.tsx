/** Choosing some of the project's volumes. The choice is the address's repeated `volume`. */

import { useId } from "react";
import { useSearchParams } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { counted } from "../../lib/ui/format";
import { focusSurface } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./VolumeChoice.module.css";

type Volume = Schemas["Volume"];

/** Returns the volumes that the address names, or all of them if it names none that exists. */
export function useChosenVolumes(volumes: Volume[]): Volume[] {
  const named = useSearchParams()[0].getAll("volume").map(Number);
  const chosen = volumes.filter(({ id }) => named.includes(id));
  return chosen.length ? chosen : volumes;
}

export function VolumeChoice({ volumes }: { volumes: Volume[] }) {
  const id = useId();
  const [search, setSearch] = useSearchParams();
  const chosen = useChosenVolumes(volumes);
  const isAll = chosen.length === volumes.length;

  function choose(wanted: Volume[]) {
    const next = new URLSearchParams(search);
    next.delete("volume");
    if (wanted.length < volumes.length) {
      for (const volume of wanted) next.append("volume", `${volume.id}`);
    }
    setSearch(next, { replace: true });
  }

  const toggle = (volume: Volume) =>
    choose(volumes.filter((each) => chosen.includes(each) !== (each === volume)));
  const several = isAll ? `All ${volumes.length}` : `${chosen.length} of ${volumes.length}`;
  return (
    <>
      <button type="button" className={styles.opener} popoverTarget={id} title="Choose volumes">
        <span className={ui.clipped}>
          {chosen.length === 1 ? chosen[0]?.name : `${several} volumes`}
        </span>
        ▾
      </button>
      <fieldset
        id={id}
        className={styles.list}
        popover="auto"
        aria-label="Volumes"
        onToggle={({ newState }) => newState === "closed" && focusSurface()}
      >
        {volumes.map((volume) => (
          <div key={volume.id} className={ui.row}>
            <label className={cx(ui.row, ui.spacer)} title={volume.name}>
              <input
                type="checkbox"
                checked={chosen.includes(volume)}
                disabled={chosen.length === 1 && chosen[0] === volume}
                onChange={() => toggle(volume)}
              />
              <span className={cx(ui.clipped, ui.spacer)}>{volume.name}</span>
              <span className={ui.muted}>{counted(volume.image_count, "image")}</span>
            </label>
            <button
              type="button"
              aria-label={`Only ${volume.name}`}
              onClick={() => choose([volume])}
            >
              Only
            </button>
          </div>
        ))}
        <button type="button" disabled={isAll} onClick={() => choose(volumes)}>
          Choose all
        </button>
      </fieldset>
    </>
  );
}
