import { queryOptions, useQuery } from "@tanstack/react-query";
import { type ReactNode, useLayoutEffect } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { COUNTS, tallyQuery } from "../../lib/api/queries";
import { can, inProject, storageKey } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { Select } from "../../lib/ui/forms/Select";
import { ui } from "../../lib/ui/styles";
import { LabelCard } from "./catalogue/LabelCard";
import { NUMBERED } from "./keyOrder";
import { LabelFinder } from "./LabelFinder";
import { type Entry, LabelKeys } from "./LabelKeys";
import styles from "./LabelPanel.module.css";
import { makeCurrent, useCurrentLabel } from "./labels";
import { ReviewLevel, useLimit, useReviewLevel, useReviewTree } from "./levels";
import { useNumberKeys } from "./numberKeys";
import { levelsQuery, treeQuery } from "./queries";

type Props = {
  /** A project's page has none. */
  volumeId?: number;
  /** What key 0 stands for, if not for no label. */
  defaultName?: string;
  /** Shows no counts. */
  blind?: boolean;
};

/** The volume's labels at the chosen level, with their keys, and the card of the current one. */
export function LabelPanel(props: Props & { volumeId: number }) {
  const { data: tally } = useQuery(tallyQuery(props.volumeId, useReviewTree().level));
  return <TalliedLabels {...props} scope={`${props.volumeId}`} tally={tally} />;
}

export const projectTallyQuery = (volume_id: number[], level: string | null) =>
  queryOptions({
    queryKey: [COUNTS, "project tally", volume_id, level],
    queryFn() {
      const params = { path: inProject(), query: { volume_id, level } };
      return body(api.GET("/api/v1/projects/{project_id}/tally", { params }));
    },
  });

/** The same over several volumes. The keys stay as they are when she chooses other volumes. */
export function ProjectLabelPanel({ volumeIds, ...props }: Props & { volumeIds: number[] }) {
  const { data: tally } = useQuery(projectTallyQuery(volumeIds, useReviewTree().level));
  return <TalliedLabels {...props} scope="project" tally={tally} />;
}

function TalliedLabels({ tally, ...props }: Props & { scope: string; tally?: Schemas["Tally"] }) {
  return (
    <LabelPicker {...props} used={tally?.labels} counted="accepted">
      {!props.blind && tally && tally.tracks < tally.accepted && (
        <p className={ui.muted}>
          {counted(tally.accepted, "sighting")} in {counted(tally.tracks, "track")}
        </p>
      )}
    </LabelPicker>
  );
}

type PickerProps = Props & {
  /** Labels keep their number keys within it. */
  scope: string;
  /** The labels in use, at the level and the commonest first. It is undefined while they load. */
  used?: Schemas["LabelCount"][];
  /** What their counts count. */
  counted: string;
  /** What a key or a click does, if it does not make the label the current one. */
  onPick?: (labelId: number | null) => void;
  /** Makes a label of that name, where more must be known of it. */
  onMake?: (name: string) => void;
  children?: ReactNode;
};

export function LabelPicker(props: PickerProps) {
  const { volumeId, defaultName, blind, scope, used, onPick = makeCurrent, onMake } = props;
  const tree = useReviewTree();
  const levels = useQuery(levelsQuery);
  const labels = useQuery(treeQuery(useReviewLevel().level));
  const isLoaded = levels.isSuccess && labels.isSuccess && !labels.isPlaceholderData;

  // One that is left over from another volume or level, or was merged or deleted, would be given
  // unseen.
  const picked = useCurrentLabel();
  const volume = storageKey(`volume/${volumeId ?? "any"}`);
  const isOffered = (id: number | null) => tree.offered.some((label) => label.id === id);
  const atLevel = tree.atLevel(picked.id);
  const usable = !isLoaded ? picked.id : isOffered(atLevel) ? atLevel : null;
  const current = picked.volume === volume ? usable : null;
  useLayoutEffect(() => {
    if (current !== picked.id || volume !== picked.volume)
      useCurrentLabel.setState({ id: current, volume });
  }, [current, volume, picked]);

  const counts = new Map(used?.map(({ label_id, count }) => [label_id, count]));
  const own = [...counts.keys(), current].flatMap((id) => id ?? []);
  const { keys, giveKey } = useNumberKeys(scope, tree, own, isLoaded && !!used);
  // The labels of a small tree are all within one click. A click gives one the next free key.
  const withoutKey = tree.offered.filter(
    ({ id }) => !keys.includes(id) && (own.includes(id) || tree.offered.length <= NUMBERED),
  );
  const countOf = (id: number | null) => (blind ? undefined : (counts.get(id) ?? 0));
  const entry = (id: number, key?: number) => ({
    id,
    key,
    name: tree.name(id),
    count: countOf(id),
  });
  const entries: Entry[] = [
    defaultName
      ? { id: null, key: 0, name: defaultName }
      : { id: null, key: 0, name: "No label", count: countOf(null) },
    ...keys.flatMap((id, at) => (id && tree.get(id) ? entry(id, at + 1) : [])),
    ...withoutKey.map(({ id }) => entry(id)),
  ];
  const prompt = useLimit() ? "Find a label" : "Find or make a label";
  return (
    <section className={styles.labels}>
      <ReviewLevel />
      <h2>Labels {!blind && <span>{props.counted}</span>}</h2>
      <LabelKeys entries={entries} onPick={onPick} />
      {props.children}
      {can("annotator") && <LabelFinder hotkey="L" {...{ prompt, tree, onPick, onMake }} />}
      {current && (
        <LabelCard labelId={current} withPictures={!blind}>
          <Select
            label="Key"
            value={keys.indexOf(current) + 1}
            options={[
              ...(keys.includes(current) ? [] : [[0, "none"] as [number, string]]),
              ...keys.map((_, at): [number, number] => [at + 1, at + 1]),
            ]}
            onChange={(key) => giveKey(current, Number(key))}
          />
        </LabelCard>
      )}
    </section>
  );
}
