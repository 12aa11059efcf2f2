/** The frame of Compare: its tabs, and the choice of volumes, grouping and level that they share. */

import { useQuery } from "@tanstack/react-query";
import { Link, NavLink, Outlet, useSearchParams } from "react-router";
import type { Choice } from "../../lib/api/choice";
import { volumesQuery } from "../../lib/api/queries";
import { inProject } from "../../lib/api/session";
import { Pending, Placeholder } from "../../lib/ui/states";
import { ui } from "../../lib/ui/styles";
import { LevelOptions } from "../labels/levels";
import { useChosenVolumes, VolumeChoice } from "../volumes/VolumeChoice";
import styles from "./CompareFrame.module.css";

/** The parameters of the address that all tabs share. A tab may keep others of its own. */
const SHARED = ["volume", "by", "level"];

export function CompareFrame({ tabs }: { tabs: { name: string; page: string }[] }) {
  const query = useQuery(volumesQuery);
  const [search, setSearch] = useSearchParams();
  const volumes = useChosenVolumes(query.data ?? []);
  if (!query.data) return <Pending query={query} what="the volumes" />;
  if (!volumes.length) {
    return (
      <Placeholder title="There is nothing to compare yet">
        <Link to="/">Go to the volumes</Link>
      </Placeholder>
    );
  }

  function set(name: string, value: string) {
    const next = new URLSearchParams(search);
    if (value) next.set(name, value);
    else next.delete(name);
    setSearch(next, { replace: true });
  }

  const level = search.get("level");
  const choice: Choice = {
    volumes,
    query: { volume_id: volumes.map(({ id }) => id), level, by: search.get("by") ?? undefined },
    ...inProject(),
  };
  const shared = new URLSearchParams([...search].filter(([name]) => SHARED.includes(name)));
  return (
    <>
      <div className={styles.bar}>
        <nav aria-label="Pages of this view">
          {tabs.map(({ name, page }) => (
            <NavLink key={name} to={{ pathname: page, search: `${shared}` }} end>
              {name}
            </NavLink>
          ))}
        </nav>
        <VolumeChoice volumes={query.data} />
        <label className={ui.row}>
          Level
          <select value={level ?? ""} onChange={({ target }) => set("level", target.value)}>
            <LevelOptions />
          </select>
        </label>
      </div>
      <Outlet context={choice} />
    </>
  );
}
