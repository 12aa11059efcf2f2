import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { Notes } from "../../../lib/ui/Notes";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { KindsButton } from "../../labels/editing/Kinds";
import { LevelChoice } from "../../labels/levels";
import { progressQuery, resultQuery } from "../queries";
import { useSurvey } from "../SurveyFrame";
import { SurveyActions } from "../surveys/SurveyActions";
import { SurveyChoice } from "../surveys/SurveyChoice";
import { DownloadTable } from "./DownloadTable";
import { ImageCover } from "./ImageCover";
import { NextForCover } from "./NextForCover";
import { UnitTable } from "./UnitTable";
import { VolumeCover } from "./VolumeCover";

/** The cover of a survey's volume, transects and images. */
export function CoverPage() {
  const survey = useSurvey();
  const navigate = useNavigate();
  const [level, setLevel] = useState<string | null>(null);
  const [precision, setPrecision] = useState(0.05);
  const query = useQuery(resultQuery(survey, level, precision));
  const standing = useQuery(progressQuery(survey));
  const [result, progress] = [query.data, standing.data];
  if (!progress) return <Pending query={standing} what="the cover" />;
  const volumePath = `/volumes/${survey.volume_id}`;
  const notes = [...new Set([...(result?.notes ?? []), ...progress.notes])];
  return (
    <main className={cx(ui.page, ui.roomy)}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>{survey.name}</h1>
        <SurveyChoice survey={survey} onChange={(id) => navigate(`${volumePath}/cover/${id}`)} />
        <LevelChoice object={false} onChange={setLevel} />
        {!!result?.labels.length && <DownloadTable {...{ survey, level, precision }} />}
      </div>
      {result ? (
        <>
          <NextForCover {...{ survey, progress, result, precision, setPrecision }} />
          <section className={cx(ui.card, ui.stack)} aria-busy={query.isPlaceholderData}>
            <div className={ui.row}>
              <h2 className={ui.spacer}>
                {result.all.basis === "counted_images"
                  ? "Only the images that are fully labelled"
                  : "The whole volume"}
              </h2>
              <KindsButton labelIds={result.labels.flatMap(({ label_id }) => label_id ?? [])} />
            </div>
            <VolumeCover {...{ survey, result }} />
          </section>
          <Notes notes={notes} error={query.error} />
          {result.transects.length > 0 && (
            <section className={cx(ui.card, ui.stack)}>
              <h2>Each transect</h2>
              <UnitTable
                unit="Transect"
                labels={result.labels}
                rows={result.transects}
                nameOf={({ name }) => name}
              />
            </section>
          )}
          {result.labels.length > 0 && <ImageCover {...{ survey, level }} />}
        </>
      ) : (
        <Pending query={query} what="the cover" />
      )}
      <p className={ui.muted}>
        Cover is also in <Link to={`${volumePath}/report`}>the report</Link>. You can{" "}
        <Link to={`${volumePath}/export?survey=${survey.id}`}>export the points</Link> to other
        tools, get{" "}
        <Link to={`${volumePath}/substrates?survey=${survey.id}`}>
          animals’ densities by substrate
        </Link>
        , and set transects in <Link to={`${volumePath}/frames`}>the table of images</Link>.
      </p>
      <SurveyActions {...{ survey, progress }} />
    </main>
  );
}
