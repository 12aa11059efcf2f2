import { useQuery } from "@tanstack/react-query";
import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted, number } from "../../../lib/ui/format";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import { recordFinal } from "../../../lib/undo";
import { opticsQuery, refreshFrames } from "../queries";

type Props = { volumeId: number; frames?: Schemas["FrameTally"] };

export function OpticsForm({ volumeId, frames }: Props) {
  const { data: optics } = useQuery(opticsQuery(volumeId));
  if (!optics) return null;
  async function save(field: Fields) {
    await body(
      api.PUT("/api/v1/volumes/{volume_id}/optics", {
        params: { path: { volume_id: volumeId } },
        body: {
          laser_spacing_m: Number(field("spacing")) / 100 || null,
          field_of_view_deg: Number(field("view")) || null,
        },
      }),
    );
    recordFinal(volumeId, "the laser spacing or field of view", "Change it under Images › Scale.");
    await refreshFrames();
  }
  const { laser_spacing_m, field_of_view_deg } = optics;
  const spacing_cm = laser_spacing_m ? Number((100 * laser_spacing_m).toPrecision(12)) : "";
  const asNumber = { type: "number", step: "any", disabled: !can("annotator") };
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Scale</h2>
      <p className={ui.muted}>
        {frames &&
          `It is known for ${number(frames.scaled)} of ${counted(frames.counted, "counted frame")}. `}
        It comes from a footprint in the metadata, from a pair of laser dots and their spacing, from
        the height and the field of view across the image, in water, or from one width for a whole
        camera or video.
      </p>
      <Form send={save} done="Saved">
        <label className={ui.row}>
          Laser spacing, cm
          <input
            key={spacing_cm}
            name="spacing"
            min={0.1}
            max={10_000}
            defaultValue={spacing_cm}
            {...asNumber}
          />
        </label>
        <label className={ui.row}>
          Field of view, degrees
          <input
            key={field_of_view_deg}
            name="view"
            min={1}
            max={170}
            defaultValue={field_of_view_deg ?? ""}
            {...asNumber}
          />
        </label>
        {can("annotator") && <button type="submit">Save</button>}
      </Form>
    </section>
  );
}
