import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { Link, useSearchParams } from "react-router";
import { api, body, type Schemas } from "../../../lib/api/client";
import { volumeQuery } from "../../../lib/api/queries";
import { useWorkspace } from "../../../lib/api/workspace";
import { DownloadButton } from "../../../lib/ui/DownloadButton";
import { Select } from "../../../lib/ui/forms/Select";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { Measuring } from "../../frames/scale/Measuring";
import { LevelOptions } from "../../labels/levels";
import { inSurvey, latestOf, type Survey, surveysQuery } from "../queries";
import { SurveyChoice } from "../surveys/SurveyChoice";
import styles from "./Map.module.css";
import { Mapping } from "./Mapping";
import { type Densities, densitiesQuery, type Levels } from "./queries";
import { SubstrateTable } from "./SubstrateTable";

/** The volume's counts and densities, divided among the substrates of a cover survey's map. */
export function SubstratesPage() {
  const { volumeId } = useWorkspace();
  const volume = useQuery(volumeQuery(volumeId));
  const surveys = useQuery(surveysQuery(volumeId));
  const wanted = Number(useSearchParams()[0].get("survey"));
  if (!volume.data) return <Pending query={volume} what="the volume" />;
  if (!surveys.data) return <Pending query={surveys} what="the cover surveys" />;
  const survey = surveys.data.find(({ id }) => id === wanted) ?? latestOf(surveys.data);
  if (survey) return <Substrates key={survey.id} volume={volume.data} survey={survey} />;
  return (
    <Placeholder title="There is no substrate map yet">
      <p>
        Label some sample points as sand, rock or whatever they show. The classifier then maps every
        image, and you get the density of the animals on each substrate.
      </p>
      <Link to={`/volumes/${volumeId}/cover`}>Start a cover survey</Link>
    </Placeholder>
  );
}

function Substrates({ volume, survey }: { volume: Schemas["Volume"]; survey: Survey }) {
  const [, setParams] = useSearchParams();
  const [levels, setLevels] = useState<Levels>({ level: null, substrate_level: null });
  const query = useQuery(densitiesQuery(volume, survey.id, levels));
  const densities = query.data;
  function fetchFile() {
    const params = { ...inSurvey(survey.id), query: levels };
    const table = "/api/v1/cover-surveys/{survey_id}/substrates/table";
    return body(api.GET(table, { params, parseAs: "blob" }));
  }
  if (!densities) return <Pending query={query} what="the animals by substrate" />;
  const levelChoice = (title: string, key: keyof Levels) => (
    <label className={ui.row}>
      {title}
      <select
        value={levels[key] ?? ""}
        onChange={({ target }) => setLevels({ ...levels, [key]: target.value || null })}
      >
        <LevelOptions object={key === "level"} />
      </select>
    </label>
  );
  return (
    <main className={cx(ui.page, ui.roomy)} aria-busy={query.isFetching}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Animals by substrate</h1>
        <SurveyChoice survey={survey} onChange={(id) => setParams({ survey: `${id}` })} />
        {densities.mapped > 0 && densities.substrates.length > 0 && (
          <DownloadButton filename={`${volume.name} substrates.csv`} fetchFile={fetchFile}>
            Download the table
          </DownloadButton>
        )}
      </div>
      <Mapping survey={survey} densities={densities} />
      <Measuring volume={volume} unmeasured={densities.unmeasured} isCurrent={!query.isFetching} />
      {densities.no_density && !densities.unmeasured && (
        <p className={ui.warning}>There are no densities. {densities.no_density}.</p>
      )}
      {densities.mapped > 0 && densities.substrates.length > 0 && (
        <Tables densities={densities}>
          {levelChoice("Level of animals", "level")}
          {levelChoice("Level of substrates", "substrate_level")}
        </Tables>
      )}
    </main>
  );
}

function Tables({ densities, children }: { densities: Densities; children: ReactNode }) {
  const { labels, substrates, transects } = densities;
  const [chosen, setChosen] = useState<string>();
  // A survey of burrows has no animals, so it opens on its commonest label.
  const hasAnimals = substrates.some(({ counts }) => counts[0]?.found);
  const named = labels.findIndex(({ name }) => name === chosen);
  const at = named >= 0 ? named : Math.min(hasAnimals ? 0 : 1, labels.length - 1);
  return (
    <>
      <div className={cx(ui.row, styles.choices)}>
        <Select
          label="Count "
          value={labels[at]?.name ?? ""}
          options={labels.map(({ name }) => [name, name])}
          onChange={setChosen}
        />
        {children}
      </div>
      <SubstrateTable title="The whole volume" groups={[{ substrates }]} at={at} />
      {transects.length > 0 && <SubstrateTable title="By transect" groups={transects} at={at} />}
      <p className={ui.muted}>
        The rows add up to the figures on <Link to="../numbers">the page of counts</Link>, and are
        not corrected by an audit. A density from a few animals or a small area says little. “Map
        right at” counts the sample’s points that the map puts on a substrate, and those of them
        that people have given that label.
      </p>
    </>
  );
}
