import { useQueries } from "@tanstack/react-query";
import { useId, useState } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { COUNTS, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { ui } from "../../lib/ui/styles";

const ROUTE = "/api/v1/volumes/{volume_id}/time-zone";
const paramsOf = (volume_id: number) => ({ path: { volume_id } });

type Props = { volumes: Schemas["Volume"][]; onSaved: () => void };

/** Asks for the zone of the times that came without one, for all such volumes at once. */
export function TimeZoneForm({ volumes, onSaved }: Props) {
  const suggestions = useId();
  const [ticks, setTicks] = useState<Record<number, boolean>>({});
  const replies = useQueries({
    queries: volumes.map(({ id }) => ({
      queryKey: [COUNTS, "time zone", id],
      queryFn: () => body(api.GET(ROUTE, { params: paramsOf(id) })),
      gcTime: 0,
    })),
  });
  const clocks = volumes.flatMap(({ id, name }, at) => {
    const zone = replies[at]?.data;
    return zone?.example ? { id, name, zone, text: explanation(zone, zone.example) } : [];
  });
  if (!clocks.length) return null;
  const areSeveral = clocks.length > 1;
  const chosen = clocks.filter(({ id, zone }) => !areSeveral || (ticks[id] ?? zone.unknown > 0));
  const stated = areSeveral ? null : chosen[0]?.zone.name;

  async function save(field: Fields) {
    const name = field("zone").trim() || null;
    try {
      for (const { id } of chosen) {
        await body(api.PUT(ROUTE, { params: paramsOf(id), body: { name } }));
      }
    } finally {
      await queryClient.invalidateQueries();
    }
    setTicks({});
    onSaved();
  }
  return (
    <div className={ui.stack}>
      <h3>Time zone</h3>
      <p className={ui.muted}>
        Darwin Core, iFDO and FathomNet need to know which zone the camera’s clock was set to.
      </p>
      <Form send={save} done="Saved">
        <label className={ui.row}>
          Time zone of the clock
          <input
            key={stated}
            name="zone"
            list={suggestions}
            placeholder="UTC, +10:00 or Europe/Oslo"
            size={28}
            defaultValue={stated ?? ""}
            disabled={!can("annotator")}
          />
        </label>
        <datalist id={suggestions}>
          {[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        {can("annotator") && (
          <button type="submit" disabled={!chosen.length}>
            {areSeveral ? `Save for ${counted(chosen.length, "volume")}` : "Save the time zone"}
          </button>
        )}
      </Form>
      {clocks.map((clock) => (
        <div key={clock.id}>
          {areSeveral ? (
            <label className={ui.row}>
              <input
                type="checkbox"
                checked={chosen.includes(clock)}
                onChange={({ target }) => setTicks({ ...ticks, [clock.id]: target.checked })}
              />
              {clock.name}
              {clock.zone.name && `: ${clock.zone.name}`}
            </label>
          ) : (
            volumes.length > 1 && clock.name
          )}
          <p className={ui.muted}>{clock.text}</p>
        </div>
      ))}
    </div>
  );
}

function explanation({ name, unknown }: Schemas["TimeZone"], example: Schemas["ClockReading"]) {
  const reading = `${example.shown} for ${example.filename}`;
  if (example.utc) {
    return `The clock showed ${reading}, which is ${example.utc.slice(0, 19).replace("T", " ")} in UTC.`;
  }
  return [
    `${counted(unknown, "image")} ${unknown === 1 ? "has" : "have"} a time without a zone, such as ${reading}.`,
    example.gps_offset && `Its GPS time suggests ${example.gps_offset}.`,
    name &&
      `The zone ${name} could not be applied. If summer time began or ended in that hour, state the clock’s offset, such as +01:00. If release 0.4.0 stored the time, import the file that gave it again, or connect the images and save the zone again.`,
  ]
    .filter(Boolean)
    .join(" ");
}
