import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { classificationQuery, isActive } from "../../../lib/api/queries";
import { useWorkspace } from "../../../lib/api/workspace";
import { number } from "../../../lib/ui/format";
import { keepFocus, useShortcuts } from "../../../lib/ui/keys";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useFreshStart } from "../../labels/labels";
import { useLimit } from "../../labels/levels";
import { treeQuery, useTree } from "../../labels/queries";
import type { Label, Tree } from "../../labels/tree";
import { Grid } from "../../review/grid/Grid";
import { usePageSize } from "../../review/grid/pageSize";
import { Preparation } from "./Preparation";
import styles from "./SplitPage.module.css";
import { SplitPanel } from "./SplitPanel";
import { splitSource, splitting } from "./splitting";

export function SplitPage() {
  const { volumeId, path } = useWorkspace();
  const labelId = Number(useParams().labelId);
  const labels = useQuery(treeQuery(null));
  const classification = useQuery(classificationQuery(volumeId));
  const limit = useLimit();
  const limited = useTree(limit);
  const tree = labels.data;
  if (!tree || !classification.data)
    return <Pending query={tree ? classification : labels} what="the labels" />;

  const coarse = tree.get(labelId);
  const another = <Link to={`${path}/split`}>Choose another label</Link>;
  if (!coarse) return <Placeholder title="There is no such label">{another}</Placeholder>;
  const finer = tree.oneStepBelow(coarse.id);
  if (limit && (!finer.length || finer.some(({ id }) => limited.atLevel(id) !== id))) {
    return (
      <Placeholder title={`Splitting ${coarse.name} is left to others`}>
        <p>You label down to the level {limit}.</p>
        {another}
      </Placeholder>
    );
  }
  return <Split key={coarse.id} {...{ tree, coarse, finer }} task={classification.data.task} />;
}

type Props = { tree: Tree; coarse: Label; finer: Label[]; task: Schemas["Task"] | null };
type Sorting = Omit<Schemas["Split"], "items"> & { workState: string };

function Split({ tree, coarse, finer, task }: Props) {
  const { volumeId, path } = useWorkspace();
  const { pageSize, sizeChoice } = usePageSize(true);
  const [tab, setTab] = useState<number | null>(null);
  const [visit, setVisit] = useState(0);
  const [undecided, setAllUntold] = useState<number[]>([]);
  const [sorting, setSorting] = useState<Sorting>();
  useFreshStart();

  const tabs = [null, ...finer.map(({ id }) => id)];
  const stepTab = (by: number) => setTab(tabs.at((tabs.indexOf(tab) + by) % tabs.length) ?? null);
  useShortcuts([
    { keys: ["t"], run: () => stepTab(1) },
    { keys: ["Shift+t"], run: () => stepTab(-1) },
  ]);
  const sortAgain = () => setVisit(visit + 1);
  const setUndecided = (id: number, isUndecided: boolean) =>
    setAllUntold((ids) => [...ids.filter((other) => other !== id), ...(isUndecided ? [id] : [])]);

  const workState = [task?.id, task?.state, task?.done].join();
  const request = { label_id: coarse.id, as_label_id: tab, limit: pageSize, holding: undecided };
  const source = splitSource(volumeId, request, workState, (split) =>
    setSorting({ ...split, workState }),
  );
  const lacking = sorting?.workState === workState ? sorting.undescribed : 0;
  const sortedAs = (id: number) => sorting?.sorted.find(({ label_id }) => label_id === id)?.count;

  const end =
    sorting?.undescribed && isActive(task) ? (
      <Placeholder title="The annotations are being prepared">
        <p>The first will show in a moment. You can add the finer labels meanwhile.</p>
      </Placeholder>
    ) : (
      <Placeholder
        title={tab ? `No more are sorted as ${tree.name(tab)}` : "You have been through them all"}
      >
        <div className={ui.row}>
          <button
            type="button"
            onClick={() => {
              setAllUntold([]);
              sortAgain();
            }}
          >
            Look at those that you left
          </button>
          <Link
            className={cx(ui.button, ui.primary)}
            to={`${path}/annotations?label_id=${coarse.id}`}
          >
            See the annotations
          </Link>
        </div>
      </Placeholder>
    );
  return (
    <main className={cx(ui.workbench, styles.split)}>
      <header>
        <h1 className={ui.clipped}>Split {coarse.name}</h1>
        <kbd>T</kbd>
        <div className={cx(ui.tabs, ui.spacer)} role="tablist" aria-label="Order">
          {tabs.map((id) => (
            <button
              type="button"
              role="tab"
              key={id}
              aria-selected={id === tab}
              title={id ? `Sorted as ${tree.name(id)}, the surest first` : undefined}
              onClick={() => setTab(id)}
              {...keepFocus}
            >
              {id ? tree.name(id) : "Least certain"}
              {id && <span className={ui.muted}>{number(sortedAs(id) ?? 0)}</span>}
            </button>
          ))}
        </div>
        {sizeChoice}
      </header>
      <Grid
        key={JSON.stringify([tab, pageSize, visit])}
        {...{ source, tree, pageSize, end }}
        mode={(actions) =>
          splitting(actions, { coarse: coarse.id, undecided, setUndecided, sortAgain })
        }
        quiet
        panel={() => (
          <SplitPanel {...{ volumeId, tree, coarse, finer }} undecided={undecided.length} />
        )}
      />
      <div className={styles.preparation}>
        <Preparation {...{ volumeId, task, lacking }} labelId={coarse.id} />
      </div>
    </main>
  );
}
