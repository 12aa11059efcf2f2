/** Asks where a camera's tilt comes from, and for what that way needs. */

import { useQuery } from "@tanstack/react-query";
import { type ComponentProps, useState } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { ui } from "../../../lib/ui/styles";
import { opticsQuery, setUpCamera } from "../queries";
import styles from "./CameraCard.module.css";

type Way = Schemas["TiltSource"];

const WAYS: [Way, string][] = [
  ["given", "I know the tilt"],
  ["motion", "Measure it from the frames’ motion"],
  ["lasers", "Measure it from three or four parallel lasers"],
  ["flat", "The camera looks straight down, so use one scale for a frame"],
];
const HINTS: Record<Way, string> = {
  given:
    "0° is straight down, so a camera that points 30° below the horizontal has a tilt of 60°. If the metadata has a pitch for each image, name its column. Its degrees are added to the tilt.",
  motion: "Frames must overlap. The size comes from two laser dots, or else from the height.",
  lasers:
    "Give each laser’s centimetres to the right of the lens’s centre and above it, as seen from behind the camera. Left and below are negative.",
  flat: "If it is tilted after all, areas will be too small and densities too high.",
};
const LASERS = [0, 1, 2, 3];

const inCm = (metres?: number | null) =>
  metres === null || metres === undefined ? "" : Number((100 * metres).toPrecision(12));
const numberIn = (text: string) => (text === "" ? null : Number(text));

type Props = { volumeId: number; camera: Schemas["CameraCheck"] };

export function CameraForm({ volumeId, camera: { name, setup } }: Props) {
  const { data: optics } = useQuery(opticsQuery(volumeId));
  const [way, setWay] = useState(setup.tilt_from ?? "given");
  if (!optics) return null;

  async function save(field: Fields) {
    const { height_m, view_width_m, within } = setup;
    if (way === "flat")
      return setUpCamera(volumeId, name, { tilt_from: way, height_m, view_width_m, within });
    const places = LASERS.map((n) => [field(`right${n}`), field(`up${n}`)]);
    const lasers = places.filter((place) => place.some(Boolean));
    if (lasers.flat().includes("")) throw new Error("Give both numbers of each laser.");
    await body(
      api.PUT("/api/v1/volumes/{volume_id}/optics", {
        params: { path: { volume_id: volumeId } },
        body: {
          laser_spacing_m: Number(field("spacing")) / 100 || null,
          field_of_view_deg: Number(field("view")),
        },
      }),
    );
    await setUpCamera(volumeId, name, {
      tilt_from: way,
      tilt_deg: numberIn(field("tilt")),
      tilt_column: field("column").trim() || null,
      height_m: numberIn(field("height")),
      lasers: lasers.length ? lasers.map((place) => place.map((cm) => Number(cm) / 100)) : null,
      near_share: setup.near_share,
      view_width_m: field("height") ? null : view_width_m,
      within,
    });
  }
  return (
    <Form className={ui.stack} send={save} done="Saved">
      <fieldset className={styles.ways}>
        <legend>Where does the tilt come from?</legend>
        {WAYS.map(([value, text]) => (
          <label key={value}>
            {/* The form is reset once it is saved, which goes back to the default. */}
            <input
              type="radio"
              name="way"
              defaultChecked={way === value}
              onClick={() => setWay(value)}
            />{" "}
            {text}
          </label>
        ))}
      </fieldset>
      <p className={ui.muted}>{HINTS[way]}</p>
      {way !== "flat" && (
        <div className={styles.values}>
          {way === "given" && (
            <>
              <Value name="tilt" stored={setup.tilt_deg} min={0} max={90}>
                Tilt from straight down, degrees
              </Value>
              <Value name="column" stored={setup.tilt_column} type="text" placeholder="optional">
                Column with each image’s pitch
              </Value>
            </>
          )}
          {way === "lasers" &&
            LASERS.map((n) => <Laser key={n} index={n} place={setup.lasers?.[n]} />)}
          <Value name="view" stored={optics.field_of_view_deg} min={1} max={170} required>
            Field of view across, in water, degrees
          </Value>
          <Value name="spacing" stored={inCm(optics.laser_spacing_m)} min={0.1} max={10_000}>
            Spacing of the two joined dots, cm
          </Value>
          <Value name="height" stored={setup.height_m} min={0.05} max={50}>
            Height, where a frame has none, m
          </Value>
        </div>
      )}
      <div>
        <button type="submit" className={ui.primary}>
          Save the tilt
        </button>
      </div>
    </Form>
  );
}

type ValueProps = ComponentProps<"input"> & { stored?: string | number | null };

export function Value({ stored, children, ...input }: ValueProps) {
  return (
    <label>
      <span>{children}</span>
      <input key={stored} type="number" step="any" defaultValue={stored ?? ""} {...input} />
    </label>
  );
}

function Laser({ index, place }: { index: number; place?: number[] }) {
  const title = `Laser ${index + 1}`;
  return (
    <>
      <span>{title}, cm to the right and up</span>
      <span className={ui.row}>
        {["right", "up"].map((direction, part) => (
          <input
            key={`${direction} ${place?.[part]}`}
            name={`${direction}${index}`}
            aria-label={`${title}, cm ${direction}`}
            placeholder={direction}
            defaultValue={inCm(place?.[part])}
            required={index < 3}
            {...{ type: "number", step: "any", min: -200, max: 200 }}
          />
        ))}
      </span>
    </>
  );
}
