/** The frame of Compare: its tabs, and the choice of volumes, grouping and level that they share. */

import { useQuery } from "@tanstack/react-query";
import { Link, NavLink, Outlet } from "react-router";
import type { Choice } from "../../lib/api/choice";
import { volumesQuery } from "../../lib/api/queries";
import { inProject } from "../../lib/api/session";
import { Pending, Placeholder } from "../../lib/ui/states";
import { LevelOptions } from "../labels/levels";
import { useChosenVolumes, VolumeChoice } from "../volumes/VolumeChoice";
import { useAddress } from "./address";
import styles from "./CompareFrame.module.css";
import { Grouping, UnitChoice } from "./Grouping";

export function CompareFrame({ tabs }: { tabs: { name: string; page: string }[] }) {
  const query = useQuery(volumesQuery);
  const { level, grouping, shared, set } = useAddress();
  const volumes = useChosenVolumes(query.data ?? []);
  if (!query.data) return <Pending query={query} what="the volumes" />;
  if (!volumes.length) {
    return (
      <Placeholder title="There is nothing to compare yet">
        <Link to="/">Go to the volumes</Link>
      </Placeholder>
    );
  }
  const volume_id = volumes.map(({ id }) => id);
  const choice: Choice = { volumes, query: { volume_id, level, ...grouping }, ...inProject() };
  return (
    <>
      <div className={styles.bar}>
        <nav aria-label="Pages of this view">
          {tabs.map(({ name, page }) => (
            <NavLink key={name} to={{ pathname: page, search: shared }} end>
              {name}
            </NavLink>
          ))}
        </nav>
        <VolumeChoice volumes={query.data} />
        <Grouping volumeIds={volume_id} />
        <UnitChoice />
        <label>
          Level
          <select value={level ?? ""} onChange={({ target }) => set({ level: target.value })}>
            <LevelOptions />
          </select>
        </label>
      </div>
      <Outlet context={choice} />
    </>
  );
}
