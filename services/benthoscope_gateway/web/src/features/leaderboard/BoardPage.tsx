import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import { Link, useParams, useSearchParams } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { counted, number } from "../../lib/ui/format";
import { Select } from "../../lib/ui/forms/Select";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { LevelOptions } from "../labels/levels";
import { ActiveTasks } from "../tasks/useLongWork";
import styles from "./Board.module.css";
import { EntryDetails } from "./EntryDetails";
import { kindsOf, Mistakes } from "./Mistakes";
import { figuresOf, type Measure, type Rule } from "./measures";
import { ScoreModel, SubmitPredictions } from "./NewEntry";
import { boardQuery } from "./queries";
import { Ranking } from "./Ranking";
import { testSetQuery } from "./sets/queries";

const KINDS: Record<Schemas["EntryKind"], string> = {
  detector: "Detectors, which search the images",
  classifier: "Classifiers, which are shown the true animals",
  image_classifier: "Classifiers of whole images",
};

const RULES: Record<Rule, string> = {
  place:
    "Average precision counts a find whose centre lies on an animal, and that is between a third and three times its size.",
  coco: "COCO AP counts a box only if it overlaps the true one by 50% to 95%, and takes the mean over those demands.",
};

/** A test set's leaderboard. What is chosen is kept in the address, so that Back returns to it. */
export function BoardPage() {
  const id = Number(useParams().testSetId);
  const [search, setSearch] = useSearchParams();
  const details = useRef<HTMLElement>(null);
  const [setQuery, query] = [
    useQuery(testSetQuery(id)),
    useQuery(boardQuery(id, search.get("level"))),
  ];
  const [testSet, board] = [setQuery.data, query.data];
  if (!testSet) return <Pending query={setQuery} what="the test set" />;
  if (!board) return <Pending query={query} what="the leaderboard" />;

  function choose(name: string, value: string | number) {
    const next = new URLSearchParams(search);
    if (value) next.set(name, String(value));
    else next.delete(name);
    setSearch(next, { replace: true });
  }
  const label = board.labels.find((each) => String(each.id) === search.get("by"));
  const hasMean = board.labels.length > 1 || board.entries.some(({ strays }) => strays.length);
  const measure: Measure = label?.id ?? (hasMean && search.get("by") === "mean" ? "mean" : "any");
  const hasCoco = board.entries.some((entry) => figuresOf(entry, measure)?.coco_rank);
  const rule: Rule = hasCoco && search.get("rule") === "coco" ? "coco" : "place";
  const scarce = board.labels.filter(
    (each) => each.is_scarce && (measure === "mean" || each === label),
  );
  const chosen =
    board.entries.find((e) => String(e.id) === search.get("entry")) ?? board.entries[0];
  const entering = { board, onEntered: (entryId: number) => choose("entry", entryId) };
  const measures: [string | number, string][] = [["any", "Finding any animal"]];
  if (hasMean) measures.push(["mean", "The mean over the labels"]);
  for (const each of board.labels)
    measures.push([each.id, `${each.name} (${number(each.animals)})`]);

  return (
    <main className={cx(ui.page, ui.roomy)}>
      <div className={cx(ui.row, styles.controls)}>
        <div className={ui.spacer}>
          <h1>Leaderboard of {testSet.name}</h1>
          <p className={ui.muted}>
            {counted(board.animals, "animal")} in {counted(board.images, "image")} of{" "}
            <Link to={`/volumes/${testSet.volume_id}`}>{testSet.volume_name}</Link> ·{" "}
            <Link to="images">Images and truth</Link>
          </p>
        </div>
        <Select
          label="Rank by "
          value={measure}
          options={measures}
          onChange={(by) => choose("by", by)}
        />
        {hasCoco && (
          <Select
            label="Rule "
            value={rule}
            options={[
              ["place", "Right place"],
              ["coco", "COCO AP"],
            ]}
            onChange={(chosenRule) => choose("rule", chosenRule)}
          />
        )}
        <label className={ui.row}>
          Level
          <select
            value={search.get("level") ?? ""}
            onChange={({ target }) => choose("level", target.value)}
          >
            <LevelOptions object={false} />
          </select>
        </label>
      </div>
      {can("annotator") && (
        <section className={cx(ui.card, ui.stack)} aria-label="Add an entry">
          <ScoreModel {...entering} />
          <ActiveTasks kind="score" volumeId={testSet.volume_id} />
          {can("admin") && <SubmitPredictions {...entering} />}
        </section>
      )}
      {board.notes.map((note) => (
        <p key={note} className={ui.warning}>
          ⚠ {note}.
        </p>
      ))}
      {scarce.length > 0 && board.entries.length > 0 && (
        <p className={ui.warning}>
          ⚠ Fewer than five separate images hold{" "}
          {scarce.map((each) => `${each.name} (${counted(each.animals, "animal")})`).join(", ")},
          which is too few to tell entries apart.{" "}
          {label
            ? "These ranks are largely chance."
            : "In the mean, such a label weighs as much as any other."}
        </p>
      )}
      {Object.entries(KINDS).map(([kind, title]) => {
        const entries = board.entries.filter((entry) => entry.kind === kind);
        if (!entries.length) return null;
        return (
          <section key={kind} className={cx(ui.card, ui.stack)} aria-label={title}>
            <h2>
              {title}
              {kind !== "detector" && measure === "any" && ", by the mean over the labels"}
            </h2>
            {kind === "detector" && (
              <div className={ui.muted}>
                <p>{RULES.place}</p>
                {hasCoco && <p>{RULES.coco}</p>}
              </div>
            )}
            <div className={ui.scrolls}>
              <Ranking
                {...{ entries, measure, chosen }}
                rule={kind === "detector" ? rule : "place"}
                onChoose={(entry) => {
                  choose("entry", entry.id);
                  details.current?.scrollIntoView();
                }}
              />
            </div>
          </section>
        );
      })}
      {chosen ? (
        <>
          <p className={ui.muted}>
            Recall is the share of the animals that were found, and precision the share of the finds
            that are right. Average precision sums up both over all thresholds. Below each figure is
            its 95% interval. Click a name to see that entry’s curve, labels and mistakes.
          </p>
          <EntryDetails board={board} entry={chosen} measure={measure} ref={details}>
            <Mistakes
              key={chosen.id}
              {...{ board, label }}
              volumeId={testSet.volume_id}
              entry={chosen}
              kind={
                kindsOf(chosen).find((each) => each === search.get("mistakes")) ??
                kindsOf(chosen)[0]
              }
              onKind={(kind) => choose("mistakes", kind)}
            />
          </EntryDetails>
        </>
      ) : (
        <p className={ui.muted}>Nothing has been scored on this test set yet.</p>
      )}
    </main>
  );
}
