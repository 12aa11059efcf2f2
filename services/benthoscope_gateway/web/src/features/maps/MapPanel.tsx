import type { Schemas } from "../../lib/api/client";
import { counted } from "../../lib/ui/format";
import { Select } from "../../lib/ui/forms/Select";
import { Notes } from "../../lib/ui/Notes";
import { ui } from "../../lib/ui/styles";
import { Legend } from "./Legend";
import styles from "./MapPage.module.css";
import type { Colouring } from "./useColouring";
import { MEASURES } from "./wording";

type ChoiceProps = { colouring: Colouring; onChoose: (name: string, value: string) => void };

/** Lets her choose what the colours stand for, and explains them. */
export function Colours({ colouring, onChoose }: ChoiceProps) {
  const { query, measures, measure, taxon, breaks, marks } = colouring;
  return (
    <>
      <Select
        label="Colour by"
        value={taxon?.key ?? ""}
        options={query.data?.taxa.map(({ key, name }) => [key, name]) ?? []}
        onChange={(key) => onChoose("taxon", key)}
      />
      <Select
        label="Measure"
        value={measure}
        options={measures.map((each) => [each, MEASURES[each].name])}
        onChange={(chosen) => onChoose("measure", chosen)}
      />
      {taxon && breaks && marks && <Legend taxon={taxon.name} {...{ measure, breaks, marks }} />}
      {query.isFetching && (
        <p className={ui.muted}>{query.data ? "Looking for changes…" : "Counting…"}</p>
      )}
      {query.data && !taxon && <p className={ui.muted}>No sample point is labelled yet.</p>}
      <Notes notes={[]} error={query.error} />
    </>
  );
}

type VolumesProps = {
  volumes: Schemas["MapVolume"][];
  colouring: Colouring;
  onZoom: (volumeId: number) => void;
};

/** Lists the volumes, each with what the map lacks of it. */
export function Volumes({ volumes, colouring, onZoom }: VolumesProps) {
  const several = volumes.length > 1;
  const rows = volumes.map((volume) => ({ volume, notes: notesOn(volume, colouring) }));
  if (!several && !rows[0]?.notes.length) return null;
  return (
    <section aria-label="Volumes on the map" className={styles.volumes}>
      <h2>{several ? "Zoom to a volume" : "About this volume"}</h2>
      <ul>
        {rows.map(({ volume: { id, name, lines }, notes }) => (
          <li key={id}>
            {several && (
              <button
                type="button"
                title={name}
                disabled={!lines.length}
                onClick={() => onZoom(id)}
              >
                <span className={ui.clipped}>{name}</span>
              </button>
            )}
            {notes.length > 0 && <p className={ui.muted}>{notes.join(" ")}</p>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function notesOn(
  { id, lines, unplaced, no_lines }: Schemas["MapVolume"],
  { query, measure, taxon }: Colouring,
) {
  if (!lines.length) return [`${no_lines ?? "None of its images has a position"}.`];
  const figures = query.data?.volumes.find(({ volume_id }) => volume_id === id);
  return [
    unplaced > 0 && `There is no position for ${counted(unplaced, "image")}`,
    measure === "density" && figures?.no_density && `It has no densities. ${figures.no_density}`,
    measure === "cover" && query.data && !figures && "It has no cover survey",
    taxon && figures?.doubts[taxon.key],
    ...(figures?.notes ?? []),
  ].flatMap((note) => (note ? [note.replace(/\.?$/, ".")] : []));
}
