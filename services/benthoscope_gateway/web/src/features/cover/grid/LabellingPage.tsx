import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { Select } from "../../../lib/ui/forms/Select";
import { usePreferences } from "../../../lib/ui/preferences";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { useCurrentLabel, useFreshStart } from "../../labels/labels";
import { byName, type Tree } from "../../labels/tree";
import { OtherTask } from "../../tasks/useLongWork";
import { coverPath, type Progress, progressQuery } from "../queries";
import { useSurvey } from "../SurveyFrame";
import { WithLabels } from "../WithLabels";
import { PointGrid } from "./PointGrid";

const SIZES = [15, 24, 40, 60];
// More would make purer pages, but a batch counts in the sample only once it is finished.
const PAGES_SORTED_TOGETHER = 3;

const SHOWS = {
  sample: "Sample, sorted",
  unsorted: "Sample, unsorted",
  doubtful: "Most doubtful",
  suggested: "Suggested as…",
  answered: "Labelled already",
  disputed: "Disputed",
};
type Show = keyof typeof SHOWS;

export function LabellingPage() {
  const survey = useSurvey();
  const query = useQuery(progressQuery(survey));
  const progress = query.data;
  if (!can("annotator")) {
    return (
      <Placeholder title="As a viewer you cannot label points">
        <Link to={`${coverPath(survey)}/images`}>Look at them on the images</Link>
      </Placeholder>
    );
  }
  if (!progress) return <Pending query={query} what="the points" />;
  // Points that are placed later may come first in the sample.
  if (progress.placing) {
    return (
      <main className={ui.page}>
        <h1>{survey.name}</h1>
        <div className={ui.card}>
          <OtherTask id={progress.placing.id} />
        </div>
      </main>
    );
  }
  return <WithLabels>{(tree) => <Labelling {...{ progress, tree }} />}</WithLabels>;
}

function Labelling({ progress, tree }: { progress: Progress; tree: Tree }) {
  const survey = useSurvey();
  const [params, setParams] = useSearchParams();
  const [visit, setVisit] = useState(0);
  const limit = usePreferences(({ pointPageSize }) => pointPageSize);
  const current = tree.name(useCurrentLabel(({ id }) => id));
  useFreshStart();

  const given = progress.labels.flatMap(({ label_id }) => label_id ?? []);
  const inUse = tree.allAtLevel([...given, ...progress.taught_label_ids]);
  const choosable = (
    inUse.length ? inUse.flatMap((id) => tree.get(id) ?? []) : tree.offered
  ).toSorted(byName);
  const isOffered = (show: string): show is Show =>
    Object.hasOwn(SHOWS, show) && (show !== "suggested" || choosable.length > 0);
  const wanted = params.get("show") ?? "";
  const show = isOffered(wanted) ? wanted : "sample";
  const kind: Schemas["PageKind"] = show === "unsorted" ? "sample" : show;
  const named = tree.get(Number(params.get("label")))?.id;
  const label_id = { suggested: named ?? choosable[0]?.id, answered: named }[kind as string];
  const sort_among = show === "sample" ? PAGES_SORTED_TOGETHER * limit : 0;
  const request = { kind, label_id, limit, sort_among, level: tree.level };
  const startOver = () => setVisit(visit + 1);

  function instruction(): string {
    if (current) return `Click or drag over the points that are on ${current}`;
    if (kind === "answered" || kind === "disputed") return "To correct a point, pick a label first";
    return "Label what is under each crosshair";
  }
  const left = progress.points - progress.answered;
  return (
    <main className={ui.workbench}>
      <header>
        <Link to={coverPath(survey)}>← Cover table</Link>
        <h1 className={ui.clipped}>{instruction()}</h1>
        <Select
          label="Show"
          value={show}
          options={Object.entries(SHOWS).filter(([name]) => isOffered(name))}
          onChange={(chosen) => setParams({ show: chosen })}
        />
        {(kind === "suggested" || kind === "answered") && (
          <Select
            label="Label"
            value={label_id ?? ""}
            options={[
              ...(kind === "answered" ? [["", "any"] as [string, string]] : []),
              ...choosable.map(({ id, name }): [number, string] => [id, name]),
            ]}
            onChange={(label) => setParams({ show, label })}
          />
        )}
        <Select
          label="Points"
          value={limit}
          options={SIZES.map((size) => [size, size])}
          onChange={(size) => usePreferences.setState({ pointPageSize: Number(size) })}
        />
      </header>
      <PointGrid
        key={JSON.stringify([request, visit])}
        {...{ survey, progress, request, tree, startOver }}
        end={
          <Placeholder title={endTitle(kind, progress)}>
            {kind === "sample" && left > 0 && (
              <p>
                Still without a label: {counted(left, "point")}, which you have skipped or a
                colleague has been given.
              </p>
            )}
            {(kind === "doubtful" || kind === "suggested") && left > 0 && (
              <p>Suggestions begin once some points of the random sample have labels.</p>
            )}
            <div className={ui.row}>
              <button type="button" onClick={startOver}>
                Look again
              </button>
              <Link className={cx(ui.button, ui.primary)} to={coverPath(survey)}>
                See the cover
              </Link>
            </div>
          </Placeholder>
        }
      />
    </main>
  );
}

function endTitle(kind: Schemas["PageKind"], { points, answered }: Progress): string {
  if (!points) return "This survey has no points";
  if (kind !== "sample") return "No more points match";
  return answered === points ? "Every point has a label" : "No more points just now";
}
