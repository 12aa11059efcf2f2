import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { api, body, type Schemas } from "../../lib/api/client";
import { COUNTS, queryClient } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { ui } from "../../lib/ui/styles";

const ROUTE = "/api/v1/volumes/{volume_id}/time-zone";

type Props = {
  volumeId: number;
  /** The volume's name, where there are several. */
  of?: string;
  onSaved: () => void;
};

/** Asks for the zone of the times that came without one. It is not shown if there are none. */
export function TimeZoneForm({ volumeId, of, onSaved }: Props) {
  const params = { path: { volume_id: volumeId } };
  const suggestions = useId();
  const { data: zone } = useQuery({
    queryKey: [COUNTS, "time zone", volumeId],
    queryFn: () => body(api.GET(ROUTE, { params })),
    gcTime: 0,
  });
  if (!zone?.example) return null;
  async function save(field: Fields) {
    await body(api.PUT(ROUTE, { params, body: { name: field("zone").trim() || null } }));
    await queryClient.invalidateQueries();
    onSaved();
  }
  return (
    <div className={ui.stack}>
      <h3>Time zone{of && ` of ${of}`}</h3>
      <p className={ui.muted}>{explanation(zone, zone.example)}</p>
      <Form send={save} done="Saved">
        <label className={ui.row}>
          Time zone of the clock
          <input
            key={zone.name}
            name="zone"
            list={suggestions}
            placeholder="UTC, +10:00 or Europe/Oslo"
            size={28}
            defaultValue={zone.name ?? ""}
            disabled={!can("annotator")}
          />
        </label>
        <datalist id={suggestions}>
          {[...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])].map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        {can("annotator") && <button type="submit">Save the time zone</button>}
      </Form>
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
    name
      ? `The zone ${name} could not be applied. If summer time began or ended in that hour, state the clock’s offset, such as +01:00. If release 0.4.0 stored the time, import the file that gave it again, or connect the images and save the zone again.`
      : "Darwin Core, iFDO and FathomNet need to know which zone that clock was set to.",
  ]
    .filter(Boolean)
    .join(" ");
}
