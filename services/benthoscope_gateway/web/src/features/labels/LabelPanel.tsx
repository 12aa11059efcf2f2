import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { tallyQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { LabelFinder } from "./LabelFinder";
import { LabelKeys, NUMBERED } from "./LabelKeys";
import styles from "./LabelPanel.module.css";
import { makingCurrent, useCurrentLabel } from "./labels";
import { ReviewLevel, useLimit, useReviewTree } from "./levels";

type Props = {
  volumeId: number;
  /** What key 0 stands for, if not for no label. */
  defaultName?: string;
  /** Shows no counts. */
  blind?: boolean;
  onPick: (labelId: number | null) => void;
};

/** The labels of the chosen level, with their keys and counts. Picking one makes it current. */
export function LabelPanel({ volumeId, defaultName, blind, onPick }: Props) {
  const tree = useReviewTree();
  const { data: tally } = useQuery(tallyQuery(volumeId, tree.level));
  const current = useCurrentLabel(({ id }) => id);
  // One that is left over from another view or level, or was merged since, would be given unseen.
  const shown = tree.atLevel(current);
  useEffect(() => {
    if (shown !== current) useCurrentLabel.setState({ id: shown });
  }, [shown, current]);
  const prompt = useLimit() ? "Find a label" : "Find or make a label";
  const pick = makingCurrent(onPick);
  const counts = new Map(tally?.labels.map(({ label_id, count }) => [label_id, count]));

  // In a large tree the keys go to the labels in use. They must not move while she works.
  const firstCounts = useRef(new Map<string | null, typeof counts>()).current;
  if (tally && !firstCounts.has(tree.level)) firstCounts.set(tree.level, counts);
  const usage = (id: number) => firstCounts.get(tree.level)?.get(id) ?? 0;
  const numbered = tree.offered
    .toSorted((a, b) => usage(b.id) - usage(a.id))
    .slice(0, NUMBERED)
    .sort((a, b) => a.id - b.id);
  const further = tree.offered.filter(
    (label) => !numbered.includes(label) && (label.id === current || counts.has(label.id)),
  );
  const countOf = (id: number | null) => (blind ? undefined : (counts.get(id) ?? 0));
  const entries = [
    defaultName
      ? { id: null, name: defaultName }
      : { id: null, name: "No label", count: countOf(null) },
    ...[...numbered, ...further].map(({ id, name }) => ({ id, name, count: countOf(id) })),
  ];
  return (
    <section className={styles.labels}>
      <ReviewLevel />
      <h2>Labels {!blind && <span>accepted</span>}</h2>
      <LabelKeys entries={entries} onPick={pick} />
      {can("annotator") && <LabelFinder hotkey="L" prompt={prompt} tree={tree} onPick={pick} />}
    </section>
  );
}
