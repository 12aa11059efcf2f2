import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { ApiError } from "../../lib/api/errors";
import { counted, number } from "../../lib/ui/format";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Select } from "../../lib/ui/forms/Select";
import { Notes } from "../../lib/ui/Notes";
import { ui } from "../../lib/ui/styles";
import { recordFinal } from "../../lib/undo";
import { fetchResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { FileProblems } from "../volumes/SkippedFiles";
import { FileQuestion } from "./FileQuestion";
import { importFormatsQuery } from "./queries";

/** A file, with all that the user has said about it. Each answer is QUESTION=CHOICE. */
type Upload = { file: File; format: string; answers: string[] };

const ONE_AT_A_TIME = "Import one file at a time. Only CPCe's .cpc files can be chosen together.";

/** CPCe has a file for each image. The server reads them joined end to end. */
function asOneFile(files: File[]): File | undefined {
  if (!files.every(({ name }) => /\.cpc$/i.test(name))) return undefined;
  const parts = files.flatMap((file) => [file, "\r\n"]);
  return new File(parts, counted(files.length, "CPCe file"));
}

function summary(imported: Schemas["Imported"]): string {
  const { images, with_metadata, added, known, labels, sample_points: points } = imported;
  return [
    `Matched ${counted(images, "image")}`,
    with_metadata && `${number(with_metadata)} with metadata`,
    labels && counted(labels, "label"),
    added && `added ${counted(added, "annotation")}`,
    known && `${number(known)} annotated already`,
    points?.added && `added ${counted(points.added, "sample point")}`,
    points?.known && `${counted(points.known, "sample point")} known already`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function ImportFile({ volumeId }: { volumeId: number }) {
  const navigate = useNavigate();
  const [within, setWithin] = useState("");
  const [format, setFormat] = useState("");
  const [upload, setUpload] = useState<Upload>();
  const [isTooMany, setIsTooMany] = useState(false);
  const formats = useQuery(importFormatsQuery).data?.items ?? [];
  const {
    result: data,
    error,
    isPending,
    run,
    progress,
  } = useLongWork({
    start: ({ file, format, answers }: Upload, { wait }) =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/import", {
          params: {
            path: { volume_id: volumeId },
            query: {
              name: file.name.slice(0, 150),
              within: within || undefined,
              from: format || undefined,
              answer: answers,
              wait,
            },
          },
          ...sending(file),
        }),
      ),
    async finish(task) {
      const imported = await fetchResult<Schemas["Imported"]>(task);
      const log = imported.navigation_log_id;
      if (log) navigate(`/volumes/${volumeId}/navigation?log=${log}`);
      else recordFinal(volumeId, "an import", "Correct or delete by hand what it has added.");
      return imported;
    },
    changesData: true,
  });
  function send(next: Upload) {
    setUpload(next);
    run(next);
  }
  function choose(file?: File) {
    setIsTooMany(!file);
    if (file) send({ file, format, answers: [] });
  }
  const points = data?.sample_points;
  const question = error instanceof ApiError ? error.question : undefined;
  return (
    <>
      <div className={ui.card}>
        <div className={ui.stack}>
          <div>
            <strong>Annotations, a point count, metadata, a navigation log or a label tree</strong>
            <p className={ui.muted}>
              A table, or the export of another tool, also for videos. Zip a folder of YOLO or
              Pascal VOC files. Choose all of CPCe's files at once.
            </p>
          </div>
          <div className={ui.row}>
            <label>
              Only for the subfolder{" "}
              <input value={within} onChange={({ target }) => setWithin(target.value)} />
            </label>
            <Select
              label="Format "
              value={format}
              options={[
                ["", "Recognise it"],
                ...formats.map(({ name, title }): [string, string] => [name, title]),
              ]}
              onChange={setFormat}
            />
            <span className={ui.spacer} />
            <FileButton
              disabled={isPending}
              onFile={choose}
              onSeveral={(files) => choose(asOneFile(files))}
            >
              {isPending ? "Importing…" : "Import a file"}
            </FileButton>
          </div>
        </div>
      </div>
      {progress && <div className={ui.card}>{progress}</div>}
      {isTooMany && <Notes notes={[]} error={new Error(ONE_AT_A_TIME)} />}
      {question && upload ? (
        <FileQuestion
          filename={upload.file.name}
          question={question}
          onAnswer={(answer) => send({ ...upload, answers: [...upload.answers, answer] })}
        />
      ) : (
        <Notes notes={data ? [summary(data), ...data.notes] : []} error={error} />
      )}
      {points && (
        <p>
          <Link to={`/volumes/${volumeId}/cover/${points.survey_id}`}>
            See the cover of “{points.survey_name}”
          </Link>
        </p>
      )}
      {error && upload && upload.format !== format && (
        <p>
          <button type="button" onClick={() => send({ ...upload, format, answers: [] })}>
            Import {upload.file.name} again in this format
          </button>
        </p>
      )}
      {!!data?.unmatched.length && (
        <FileProblems
          title="Images or videos in the file that the volume does not have"
          files={data.unmatched.map((filename) => ({ filename, reason: "" }))}
        />
      )}
    </>
  );
}
