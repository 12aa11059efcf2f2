import { useQuery } from "@tanstack/react-query";
import { tallyQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { number } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { NUMBERED } from "../../labels/keyOrder";
import { LabelFinder } from "../../labels/LabelFinder";
import { LabelKeys } from "../../labels/LabelKeys";
import labelPanelStyles from "../../labels/LabelPanel.module.css";
import { makeCurrent } from "../../labels/labels";
import type { Label, Tree } from "../../labels/tree";

type Props = {
  volumeId: number;
  tree: Tree;
  coarse: Label;
  finer: Label[];
  undecided: number;
};

/** The finer labels with their keys, and how far the split has come. */
export function SplitPanel({ volumeId, tree, coarse, finer, undecided }: Props) {
  // The tally follows each verdict at little cost, which sorting again would not.
  const counts = useQuery(tallyQuery(volumeId)).data?.labels ?? [];
  const examplesOf = (id: number) =>
    counts.reduce((sum, each) => sum + (tree.covers(id, each.label_id) ? each.count : 0), 0);
  const entries = finer.map(({ id, name }, at) => ({
    id,
    name,
    key: at < NUMBERED ? at + 1 : undefined,
    count: examplesOf(id),
  }));
  const remaining = counts.find(({ label_id }) => label_id === coarse.id)?.count ?? 0;
  const advice =
    finer.length < 2
      ? "Add two finer labels or more."
      : entries.filter(({ count }) => count).length < 2 &&
        "Pick a finer label and click a few clear cases. Do so for each, then press Enter.";
  return (
    <>
      <section className={labelPanelStyles.labels}>
        <h2>
          Finer labels <span>examples</span>
        </h2>
        <LabelKeys
          entries={[{ id: null, key: 0, name: "As sorted" }, ...entries]}
          onPick={makeCurrent}
        />
        {can("annotator") && (
          <LabelFinder
            hotkey="L"
            prompt="Add a finer label"
            tree={tree}
            below={coarse.id}
            onPick={makeCurrent}
          />
        )}
      </section>
      <section>
        <h2>Progress</h2>
        <dl>
          <dt className={ui.clipped}>Still only {coarse.name}</dt>
          <dd>{number(remaining)}</dd>
          <dt>Set aside as “cannot tell”</dt>
          <dd>{number(undecided)}</dd>
        </dl>
        {advice && can("annotator") && <p className={cx(ui.advice, ui.ready)}>{advice}</p>}
      </section>
    </>
  );
}
