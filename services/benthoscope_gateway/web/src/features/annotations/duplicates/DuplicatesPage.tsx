import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useState } from "react";
import { Link, useSearchParams } from "react-router";
import { useWorkspace } from "../../../lib/api/workspace";
import { number } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import { stepShortcuts, undoShortcut, useShortcuts } from "../../../lib/ui/keys";
import { useBoost } from "../../../lib/ui/preferences";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useEditor } from "../editor";
import { imageOf } from "../wording";
import { type Decision, GroupView } from "./GroupView";
import { DUPLICATE_STEPS, groupsQuery, type State, send } from "./queries";

const STATES: Record<State, { name: string; heading: string; none: string }> = {
  likely: {
    name: "likely duplicates",
    heading: "Do these circles mark one animal?",
    none: "There are no likely duplicates",
  },
  merged: {
    name: "merged",
    heading: "These circles have been merged, and count as one animal",
    none: "No circles have been merged",
  },
  apart: {
    name: "kept apart",
    heading: "These circles have been kept apart, and each counts as an animal",
    none: "No circles have been kept apart",
  },
};
const ALL = Object.keys(STATES) as State[];

/** Annotations that may mark one animal, a group at a time. */
export function DuplicatesPage() {
  const [params, setParams] = useSearchParams();
  const state = ALL.find((each) => each === params.get("show")) ?? "likely";
  const [visit, setVisit] = useState(0);
  return (
    <main className={ui.workbench}>
      <header>
        <h1 className={ui.clipped}>{STATES[state].heading}</h1>
        <Select
          label="Show"
          value={state}
          options={ALL.map((each) => [each, STATES[each].name])}
          onChange={(show) => setParams({ show })}
        />
      </header>
      <Round key={`${state} ${visit}`} state={state} again={() => setVisit(visit + 1)} />
    </main>
  );
}

function Round({ state, again }: { state: State; again: () => void }) {
  const { volumeId, path } = useWorkspace();
  const editor = useEditor();
  const query = useQuery(groupsQuery(volumeId, state, useId()));
  const groups = query.data?.items ?? [];
  const [index, setIndex] = useState(0);
  const [steps, setSteps] = useState<{ index: number; decision: Decision }[]>([]);
  // The view goes on only once the server has stored a decision.
  const { mutate, isPending } = useMutation({ mutationFn: send });

  function decide(decision: Decision) {
    if (isPending) return;
    const regions = groups[index]?.regions ?? [];
    const { undo: calls, merged } = decision;
    const what = merged.length ? "your merge of duplicates" : "your keeping animals apart";
    function onUndo() {
      setSteps(steps);
      setIndex(index);
    }
    mutate(decision.calls, {
      onSuccess() {
        editor.record(
          DUPLICATE_STEPS,
          { calls, merged },
          { what, image: imageOf(regions), onUndo },
        );
        setSteps([...steps, { index, decision }]);
        setIndex(index + 1);
      },
    });
  }
  const undo = () => isPending || editor.undo();
  const step = (by: number) => setIndex(Math.min(Math.max(index + by, 0), groups.length));
  const moving = [undoShortcut(undo), ...stepShortcuts("Skip", step), useBoost()];
  const [first, ...others] = groups[index]?.regions ?? [];
  useShortcuts(first ? [] : moving);

  if (first) {
    return (
      <GroupView
        key={index}
        regions={[first, ...others]}
        decided={steps.find((each) => each.index === index)?.decision}
        position={`${number(index + 1)} of ${number(groups.length)}`}
        {...{ state, decide, moving }}
      />
    );
  }
  return (
    <div className={ui.canvas}>
      {query.data ? (
        <Placeholder title={groups.length ? "That was the last of this batch" : STATES[state].none}>
          <p>
            Annotations that lie on one another are listed here. Identical circles count once
            without your help.
          </p>
          <div className={ui.row}>
            {groups.length > 0 && (
              <button type="button" onClick={again}>
                Look for more
              </button>
            )}
            <Link className={cx(ui.button, ui.primary)} to={`${path}/annotations`}>
              Look at the annotations
            </Link>
          </div>
        </Placeholder>
      ) : (
        <Pending query={query} what="the duplicates" />
      )}
    </div>
  );
}
