/** The two ways onto a leaderboard: one of the project's models, or another program's file. */

import { useQuery } from "@tanstack/react-query";
import { type FormEvent, useEffect, useEffectEvent, useState } from "react";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { ApiError } from "../../lib/api/errors";
import { modelsQuery, readAnew } from "../../lib/api/queries";
import { Notes } from "../../lib/ui/Notes";
import { cx, ui } from "../../lib/ui/styles";
import { classifierName, classifiersQuery } from "../classification/queries";
import { FileQuestion } from "../exchange/FileQuestion";
import { importFormatsQuery } from "../exchange/queries";
import { modelName } from "../models/Models";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import styles from "./Board.module.css";
import { BOARD, type Board } from "./queries";

type Props = { board: Board; onEntered: (entryId: number) => void };

/** Starts the task that adds an entry. `onEntered` is called only while its form is still shown. */
function useEntering<Input>(
  start: (input: Input, query: { wait: false }) => Promise<unknown>,
  onEntered: Props["onEntered"],
) {
  const work = useLongWork({
    start,
    async finish(task) {
      const { entry_id } = await fetchResult<Schemas["Entered"]>(task);
      await readAnew([BOARD]);
      return entry_id;
    },
  });
  const tell = useEffectEvent(onEntered);
  useEffect(() => {
    if (work.result) tell(work.result);
  }, [work.result]);
  return work;
}

export function ScoreModel({ board: { test_set_id, entries }, onEntered }: Props) {
  const detectors = useQuery(modelsQuery).data?.map((m) => ({
    id: m.id,
    name: `${modelName(m)}: ${m.description}`,
  }));
  const { data: classifiers } = useQuery(classifiersQuery);
  const { run, isPending, error, progress } = useEntering(
    (model_id: number, { wait }) =>
      body(
        api.POST("/api/v1/test-sets/{test_set_id}/entries", {
          params: { path: { test_set_id }, query: { wait } },
          body: { model_id },
        }),
      ),
    onEntered,
  );
  if (!detectors || !classifiers) return null;
  const isScored = (id: number) => entries.some(({ model_id }) => model_id === id);
  const models = [...detectors, ...classifiers.map((c) => ({ id: c.id, name: classifierName(c) }))];
  models.sort((a, b) => Number(isScored(a.id)) - Number(isScored(b.id)) || b.id - a.id);
  if (!models.length) return <p className={ui.muted}>The project has no model to score yet.</p>;
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    run(Number(new FormData(event.currentTarget).get("model")));
  }
  return (
    <>
      <form className={cx(ui.row, styles.controls)} onSubmit={submit}>
        <label className={ui.row}>
          One of this project’s models
          <select name="model" key={models[0]?.id}>
            {models.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
                {isScored(id) && " (scored)"}
              </option>
            ))}
          </select>
        </label>
        <button type="submit" className={ui.primary} disabled={isPending}>
          Score it
        </button>
      </form>
      {progress}
      <Notes notes={[]} error={error} />
    </>
  );
}

/** The form as it was sent, with the answers to the file's questions, each as QUESTION=CHOICE. */
type Upload = { form: FormData; answers: string[] };

const fileOf = ({ form }: Upload) => form.get("file") as File;

function queryOf(upload: Upload) {
  const text = (name: string) => String(upload.form.get(name)).trim() || undefined;
  const amount = (name: string) => (text(name) ? Number(text(name)) : undefined);
  return {
    name: text("name") ?? fileOf(upload).name.slice(0, 150),
    learnt: text("learnt") as Schemas["Learnt"],
    only_names: text("task") === "names",
    threshold: amount("threshold"),
    seconds_an_image: amount("seconds"),
    from: text("format"),
    answer: upload.answers,
  };
}

export function SubmitPredictions({ board: { test_set_id }, onEntered }: Props) {
  const [upload, setUpload] = useState<Upload>();
  const [isOpen, setOpen] = useState(false);
  const formats = useQuery(importFormatsQuery).data?.items ?? [];
  const { run, isPending, error, progress } = useEntering(
    (sent: Upload, { wait }) =>
      body(
        api.POST("/api/v1/test-sets/{test_set_id}/predictions", {
          params: { path: { test_set_id }, query: { ...queryOf(sent), wait } },
          ...sending(fileOf(sent)),
        }),
      ),
    (entryId) => {
      setOpen(false);
      onEntered(entryId);
    },
  );
  function send(next: Upload) {
    setUpload(next);
    run(next);
  }
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    send({ form: new FormData(event.currentTarget), answers: [] });
  }
  const question = error instanceof ApiError ? error.question : undefined;
  return (
    <details open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>Another program’s predictions</summary>
      {isOpen && (
        <form className={ui.stack} onSubmit={submit}>
          <p className={ui.muted}>
            The file may be in any format that can be imported, and may cover the whole volume. It
            never changes an annotation. Zip a YOLO folder, or a COCO result list with its dataset.
          </p>
          <div className={styles.fields}>
            <label>
              File <input name="file" type="file" required />
            </label>
            <label>
              Name <input name="name" maxLength={200} placeholder="The file’s name" />
            </label>
            <label>
              Has it learnt from these images?
              <select name="learnt">
                <option value="unknown">I do not know</option>
                <option value="no">No, nor from any that overlap them</option>
                <option value="yes">Yes</option>
              </select>
            </label>
            <label>
              What it did
              <select name="task">
                <option value="finds">It searched the images</option>
                <option value="names">It only named the true animals</option>
              </select>
            </label>
            <label>
              Lowest score that counts
              <input name="threshold" type="number" step="any" placeholder="All count" />
            </label>
            <label>
              Seconds per image
              <input name="seconds" type="number" step="any" min={0} placeholder="Not stated" />
            </label>
            <label>
              Format
              <select name="format">
                <option value="">Recognise it</option>
                {formats.map(({ name, title }) => (
                  <option key={name} value={name}>
                    {title}
                  </option>
                ))}
              </select>
            </label>
          </div>
          <p>
            <button type="submit" className={ui.primary} disabled={isPending}>
              Score the predictions
            </button>
          </p>
          {progress}
          {question && upload ? (
            <FileQuestion
              filename={fileOf(upload).name}
              question={question}
              onAnswer={(answer) => send({ ...upload, answers: [...upload.answers, answer] })}
            />
          ) : (
            <Notes notes={[]} error={error} />
          )}
        </form>
      )}
    </details>
  );
}
