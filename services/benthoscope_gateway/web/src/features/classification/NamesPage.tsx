import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { Link } from "react-router";
import { api, body, sending } from "../../lib/api/client";
import { classificationQuery, isActive, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { TaskProgress } from "../tasks/TaskProgress";
import { ClassifierCard } from "./ClassifierCard";
import styles from "./NamesPage.module.css";
import { classifiersQuery } from "./queries";
import { TrainForm } from "./TrainForm";

const VIEWS = [
  [
    "annotations",
    "Name with suggestions",
    "Give labels to annotations that lack them, or finer ones",
  ],
  ["disagreements", "Check what it doubts", "The annotations that it would name otherwise"],
  ["split", "Split a label", "From a few examples of each finer one. Needs no classifier"],
] as const;

/** Trains and applies classifiers, and links to the ways to label a volume's annotations. */
export function NamesPage() {
  const { volumeId, path } = useWorkspace();
  const query = useQuery(classificationQuery(volumeId));
  const { data: classifiers, refetch } = useQuery(classifiersQuery);
  const upload = useMutation({
    mutationFn: (file: File) => body(api.POST("/api/v1/classifiers", sending(file))),
    onSuccess: () => queryClient.invalidateQueries(classifiersQuery),
  });
  const trainedId = query.data?.task?.classifier_id;
  useEffect(() => {
    if (trainedId) void refetch();
  }, [trainedId, refetch]);

  if (!query.data) return <Pending query={query} what="the classifiers" />;
  const { task, classifier_id } = query.data;
  const isBusy = isActive(task);
  // Those stand with the classifier.
  const told = classifiers?.find(({ id }) => id === trainedId)?.manifest.notes ?? [];
  return (
    <main className={ui.page}>
      <h1>Suggested labels</h1>
      {task && task.state !== "succeeded" && (
        <div className={ui.card}>
          <TaskProgress task={task} />
        </div>
      )}
      {can("annotator") && !isBusy && <TrainForm volumeId={volumeId} isFirst={!classifier_id} />}
      <Notes notes={task?.notes.filter((note) => !told.includes(note)) ?? []} />
      <ul className={cx(ui.cards, styles.ways)}>
        {VIEWS.map(([view, name, purpose]) => (
          <li key={view}>
            <Link to={`${path}/${view}`}>
              <strong>{name}</strong>
              <span className={ui.muted}>{purpose}</span>
            </Link>
          </li>
        ))}
      </ul>
      <div className={cx(ui.row, ui.heading)}>
        <h2 className={ui.spacer}>The project’s classifiers</h2>
        {can("admin") && (
          <FileButton accept=".zip" disabled={upload.isPending} onFile={upload.mutate}>
            {upload.isPending ? "Uploading…" : "Upload a classifier"}
          </FileButton>
        )}
      </div>
      {classifiers?.length === 0 && (
        <p className={ui.muted}>Each training adds one. Any volume can use it.</p>
      )}
      <ul className={ui.cards}>
        {classifiers?.toReversed().map((classifier) => (
          <ClassifierCard
            key={classifier.id}
            {...{ classifier, volumeId, isBusy }}
            isInUse={classifier.id === classifier_id}
          />
        ))}
      </ul>
    </main>
  );
}
