import type { Schemas } from "../../lib/api/client";
import { Select } from "../../lib/ui/forms/Select";
import { cx, ui } from "../../lib/ui/styles";
import { Field } from "./Field";
import type { Options } from "./queries";
import styles from "./settings.module.css";

type Role = Schemas["ColumnRole"];
type Reading = Schemas["LogReading"];
type Column = Schemas["LogColumn"];

const ROLES: Record<Role, string> = {
  time: "Time",
  date: "Date",
  latitude: "Latitude",
  longitude: "Longitude",
  easting: "Easting",
  northing: "Northing",
  depth: "Depth",
  height: "Height above the seabed",
  image: "Name of the image",
  video_time: "Time in the video",
};
const UNITS = ["m", "cm", "mm", "ft", "fathoms"];
const DAY_OR_MONTH = /^\d\d?[/.-]\d\d?[/.-]/;

type Props = { columns: Column[]; options: Options; onChange: (options: Options) => void };

/** Shows what each column was taken for, and lets her correct that. */
export function ColumnChoices({ columns, options, onChange }: Props) {
  const reading: Partial<Reading> = options.reading ?? {};
  const set = (change: Partial<Reading>) =>
    onChange({ ...options, reading: { ...reading, ...change } as Reading });
  const columnOf = (wanted: Role) => columns.find(({ role }) => role === wanted);
  function choose({ title, role: before }: Column, role: string) {
    const others = Object.entries(reading.columns ?? {}).filter(([, own]) => own !== title);
    const dropped = before ? { [before]: null } : {};
    set({ columns: { ...Object.fromEntries(others), ...dropped, ...(role && { [role]: title }) } });
  }
  const unitChoice = (role: "depth" | "height", label: string) => {
    const column = columnOf(role);
    const name = `${role}_unit` as const;
    return (
      column && (
        <Select
          label={label}
          value={reading[name] ?? ""}
          options={[
            ["", reading[name] ? "As the log says" : `As the log says: ${column.unit}`],
            ...UNITS.map((unit): [string, string] => [unit, unit]),
          ]}
          onChange={(unit) => set({ [name]: unit || null })}
        />
      )
    );
  };
  const date = (columnOf("date") ?? columnOf("time"))?.example ?? "";
  const lacksDate = !columnOf("date") && /^(\d\d?:\d\d|\d{5,6}(\.\d+)?$)/.test(date);
  return (
    <section className={cx(ui.card, ui.stack, styles.settings)}>
      <h2>Columns</h2>
      {columns.map((column) => (
        <label key={column.title}>
          <span className={ui.clipped}>
            {column.title} <span className={ui.muted}>{column.example}</span>
          </span>
          <select
            aria-label={`Column ${column.title}`}
            className={column.role ? undefined : ui.muted}
            value={column.role ?? ""}
            onChange={({ target }) => choose(column, target.value)}
          >
            <option value="">Not read</option>
            {Object.entries(ROLES).map(([role, name]) => (
              <option key={role} value={role}>
                {name}
              </option>
            ))}
          </select>
        </label>
      ))}
      <h2>How they are written</h2>
      {unitChoice("depth", "The unit of the depth")}
      {columnOf("depth") && (
        <Select
          label="Depths under water are"
          value={reading.depth_sign ?? ""}
          options={[
            ["", "As most of them are"],
            ["positive", "Positive"],
            ["negative", "Negative"],
          ]}
          onChange={(sign) => set({ depth_sign: (sign || null) as Reading["depth_sign"] })}
        />
      )}
      {unitChoice("height", "The unit of the height")}
      {(columnOf("easting") || columnOf("northing")) && (
        <Field
          label="The projection’s EPSG code"
          type="number"
          min={1}
          placeholder="32633 for UTM 33 N"
          value={reading.epsg}
          onCommit={(text) => set({ epsg: Number(text) || null })}
        />
      )}
      {DAY_OR_MONTH.test(date) && (
        <Select
          label="Dates start with"
          value={String(reading.day_first ?? "")}
          options={[
            ["", "What the dates show"],
            ["true", "The day"],
            ["false", "The month"],
          ]}
          onChange={(value) => set({ day_first: value ? value === "true" : null })}
        />
      )}
      {lacksDate && (
        <Field
          label="The date of the first row"
          type="date"
          value={reading.first_date}
          onCommit={(text) => set({ first_date: text || null })}
        />
      )}
      <p className={ui.muted}>Positions in degrees may have minutes, seconds and hemispheres.</p>
    </section>
  );
}
