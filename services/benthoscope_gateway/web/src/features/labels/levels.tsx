/** The level at which labels are read, and the finest one at which a member may give them. */

import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { Select } from "../../lib/ui/forms/Select";
import { usePreferences } from "../../lib/ui/preferences";
import { ui } from "../../lib/ui/styles";
import { useCurrentLabel } from "./labels";
import { levelsQuery, treeQuery, useTree } from "./queries";

const AS_GIVEN = "labels as they are";

export const useLimit = () => useQuery(levelsQuery).data?.limit ?? null;

/** Replaces each label that is finer than the user may give with its permitted ancestor. */
export function withinLimit(labelIds: number[]): number[] {
  const limit = queryClient.getQueryData(levelsQuery.queryKey)?.limit;
  const tree = limit ? queryClient.getQueryData(treeQuery(limit).queryKey) : undefined;
  return tree ? tree.allAtLevel(labelIds) : labelIds;
}

/** Ranks come from coarse to fine. A grouping cannot be compared with any other level. */
function reachable({ items, limit }: Schemas["Levels"]): string[] {
  const last = items.findIndex(({ name }) => name === limit);
  const isAbove = (at: number) => items[last]?.kind === "rank" && at < last;
  return items
    .filter(({ kind }, at) => !limit || kind === "object" || at === last || isAbove(at))
    .map(({ name }) => name);
}

export function useReviewLevel() {
  const { data } = useQuery(levelsQuery);
  const chosen = usePreferences((preferences) => preferences.level);
  const levels = data ? reachable(data) : [];
  return { levels, level: levels.includes(chosen) ? chosen : (data?.limit ?? null) };
}

export const useReviewTree = () => useTree(useReviewLevel().level);

export function ReviewLevel() {
  const { levels, level } = useReviewLevel();
  const options = levels.map((name): [string, string] => [name, name]);
  return (
    <Select
      label="Level"
      value={level ?? ""}
      options={useLimit() ? options : [["", AS_GIVEN], ...options]}
      onChange={(chosen) => {
        useCurrentLabel.setState({ id: null });
        usePreferences.setState({ level: chosen });
      }}
    />
  );
}

/** Lists the levels for a `select`. The empty value stands for no level. */
export function LevelOptions({ none = AS_GIVEN, object = true }) {
  const { data } = useQuery(levelsQuery);
  return (
    <>
      <option value="">{none}</option>
      {data?.items
        .filter(({ kind }) => object || kind !== "object")
        .map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
    </>
  );
}

type ChoiceProps = { object?: boolean; onChange: (level: string | null) => void };

/** Lets any member choose the level at which a page counts. */
export function LevelChoice({ object, onChange }: ChoiceProps) {
  return (
    <label className={ui.row}>
      Level
      <select onChange={({ target }) => onChange(target.value || null)}>
        <LevelOptions object={object} />
      </select>
    </label>
  );
}
