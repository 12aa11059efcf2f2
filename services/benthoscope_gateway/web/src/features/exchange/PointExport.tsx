import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, body, type Schemas } from "../../lib/api/client";
import { Select } from "../../lib/ui/forms/Select";
import { cx, ui } from "../../lib/ui/styles";
import { coverPath, type Survey } from "../cover/queries";
import { saveResult } from "../tasks/queries";
import { useLongWork } from "../tasks/useLongWork";
import { FormatList } from "./FormatList";
import { exportFormatsQuery, isOfASurvey } from "./queries";

type Props = { surveys: Survey[]; volumeName: string; level: string | null };

/** A cover survey in the formats of other point counts. */
export function PointExport({ surveys, volumeName, level }: Props) {
  const [search] = useSearchParams();
  const [chosenId, setChosenId] = useState(Number(search.get("survey")));
  const [cpceImages, setCpceImages] = useState("");
  const [cpceCodes, setCpceCodes] = useState("");
  const formats = useQuery(exportFormatsQuery).data?.items.filter(isOfASurvey) ?? [];
  const survey = surveys.find(({ id }) => id === chosenId) ?? surveys[0];
  const download = useLongWork({
    start([{ format }, { id, volume_id }]: [Schemas["ExportFormat"], Survey], { wait }) {
      const paths = { cpce_images: cpceImages || undefined, cpce_codes: cpceCodes || undefined };
      const query = { format, survey_id: id, level, wait, ...paths };
      const params = { path: { volume_id }, query };
      return body(api.GET("/api/v1/volumes/{volume_id}/export", { params }));
    },
    finish: (task, [{ ending }, { name }]) =>
      saveResult(task, `${volumeName} ${name}.${ending}`.trim()),
  });
  if (!survey) return null;
  return (
    <>
      <div className={ui.row}>
        <h2 className={ui.spacer}>Sample points</h2>
        {surveys.length > 1 && (
          <Select
            label="Cover survey "
            value={survey.id}
            options={surveys.map(({ id, name }) => [id, name])}
            onChange={(id) => setChosenId(Number(id))}
          />
        )}
      </div>
      <p className={ui.muted}>
        The survey “{survey.name}”, for CoralNet and CPCe. A machine's label is never written as a
        person's. <Link to={coverPath(survey)}>See the cover with its intervals</Link>
      </p>
      <FormatList {...{ formats, download }} onChoose={(choice) => download.run([choice, survey])}>
        {(choice) => (
          <div className={cx(ui.spacer, ui.stack)}>
            <p>{choice.description}</p>
            {choice.needs_cpce_paths && (
              <details>
                <summary>Paths on the computer that runs CPCe</summary>
                <p className={ui.muted}>Points that came from CPCe keep theirs.</p>
                <div className={ui.settings}>
                  <label>
                    Folder of the images
                    <input
                      placeholder="D:\Quadrats"
                      value={cpceImages}
                      onChange={({ target }) => setCpceImages(target.value)}
                    />
                  </label>
                  <label>
                    Code file
                    <input
                      placeholder="C:\CPCe\codes.txt"
                      value={cpceCodes}
                      onChange={({ target }) => setCpceCodes(target.value)}
                    />
                  </label>
                </div>
              </details>
            )}
          </div>
        )}
      </FormatList>
    </>
  );
}
