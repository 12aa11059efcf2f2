import { useMutation } from "@tanstack/react-query";
import { Link } from "react-router";
import { api, body } from "../../../lib/api/client";
import { COUNTS, isActive, readAnew } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { keepFocus } from "../../../lib/ui/keys";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { TaskProgress } from "../../tasks/TaskProgress";
import { inSurvey, type Survey } from "../queries";
import styles from "./Map.module.css";
import type { SubstrateMap } from "./queries";
import { Swatch } from "./Swatch";

type Props = { survey: Survey; map?: SubstrateMap; error: Error | null };

export function MapLegend({ survey, map, error }: Props) {
  return (
    <section className={styles.legend} aria-label="Substrate map" aria-busy={!map && !error}>
      <h2>
        The machine’s map <span>cells</span>
      </h2>
      <Notes error={error} />
      {!map && !error && <p className={ui.muted}>Painting it…</p>}
      {map?.no_map && <p className={ui.muted}>{map.no_map}.</p>}
      {!!map?.unlearnt && <Unlearnt survey={survey} points={map.unlearnt} />}
      <ul>
        {map?.legend.map(({ label_id, name, cells }) => (
          <li key={`${label_id} ${name}`}>
            <Swatch labelId={label_id} />
            <span className={cx(ui.clipped, ui.spacer)} title={name}>
              {name}
            </span>
            {cells}
          </li>
        ))}
      </ul>
      {map && !map.no_map && (
        <p className={ui.muted}>
          {can("annotator") && "To correct a cell, double-click it and give the label. "}
          <Link to={`/volumes/${survey.volume_id}/substrates?survey=${survey.id}`}>
            Animals by substrate
          </Link>
        </p>
      )}
    </section>
  );
}

/** Imported points give their cover without a classifier, so nothing has described them yet. */
function Unlearnt({ survey, points }: { survey: Survey; points: number }) {
  const learn = useMutation({
    mutationFn: () =>
      body(api.POST("/api/v1/cover-surveys/{survey_id}/describe", { params: inSurvey(survey.id) })),
    onSuccess: () => readAnew([COUNTS]),
  });
  if (survey.task && isActive(survey.task)) return <TaskProgress task={survey.task} />;
  if (!can("annotator")) return null;
  return (
    <button type="button" disabled={learn.isPending} onClick={() => learn.mutate()} {...keepFocus}>
      Learn from {counted(points, "labelled point")}
    </button>
  );
}
