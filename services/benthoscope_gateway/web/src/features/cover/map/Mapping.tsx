import { Link } from "react-router";
import { api, body } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted, number, percent } from "../../../lib/ui/format";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { ActiveTasks, useLongWork } from "../../tasks/useLongWork";
import { coverPath, inSurvey, type Survey } from "../queries";
import type { Densities } from "./queries";

/** Says how far the volume is mapped and how well, and maps the rest. */
export function Mapping({ survey, densities }: { survey: Survey; densities: Densities }) {
  const { frames, mapped, outdated, check } = densities;
  const work = useLongWork({
    start: (id: number) =>
      body(api.POST("/api/v1/cover-surveys/{survey_id}/maps", { params: inSurvey(id) })),
    finish: async ({ notes }) => notes,
    changesData: true,
  });
  const isDue = mapped < frames || outdated > 0;
  return (
    <section className={cx(ui.card, ui.stack)}>
      <div className={ui.row}>
        <h2 className={ui.spacer}>The machine’s map</h2>
        <Link to={`${coverPath(survey)}/images?map=1`}>Look at it, and correct it</Link>
        {isDue && can("annotator") && (
          <button
            type="button"
            className={ui.primary}
            disabled={work.isPending}
            onClick={() => work.run(survey.id)}
          >
            {mapped ? "Update the map" : `Map ${counted(frames, "image")}`}
          </button>
        )}
      </div>
      {!mapped && (
        <p>
          The classifier of your sample points can give a substrate to each cell of a coarse grid
          over every image. Each animal then takes the substrate of its cell. The first time, that
          takes about two seconds an image.
        </p>
      )}
      {check.share && (
        <p>
          It is right at <b>{percent(check.share.value)}</b> of {counted(check.points, "point")} of
          your random sample (95% interval {percent(check.share.low)} to {percent(check.share.high)}
          ). A substrate has a density only where the map passes this check.
        </p>
      )}
      {mapped > 0 && !check.share && (
        <p className={ui.warning}>
          It is unchecked, because no point of the random sample lies on a mapped image.{" "}
          <Link to={`${coverPath(survey)}/label`}>Label some points</Link>
        </p>
      )}
      {mapped > 0 && isDue && (
        <p className={ui.warning}>
          {mapped < frames && `It has ${number(mapped)} of ${counted(frames, "image")}. `}
          {outdated > 0 && "The classifier has learnt more since it was painted."}
        </p>
      )}
      {work.progress}
      <ActiveTasks kind="map_substrates" volumeId={survey.volume_id} />
      <Notes notes={work.result} error={work.error} />
    </section>
  );
}
