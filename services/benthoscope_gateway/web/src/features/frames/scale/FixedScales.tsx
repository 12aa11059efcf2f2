/** One height or one scale for all frames of a camera, or of one of its videos. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { figure } from "../../../lib/ui/format";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { cx, ui } from "../../../lib/ui/styles";
import { opticsQuery, setUpCamera } from "../queries";
import styles from "./CameraCard.module.css";
import { Value } from "./CameraForm";
import { scaleText } from "./scale";

type Camera = Schemas["CameraCheck"];
type Fixed = Schemas["FixedScale"];

const WHOLE_CAMERA = "";
const WAYS = {
  height: "The camera’s height above the seabed",
  width: "The width of seabed across the image",
  pixel: "The size of a pixel",
};
type Way = keyof typeof WAYS;

const widthPx = ({ name }: Camera) => Number.parseInt(name, 10);
const isOblique = ({ setup }: Camera) => !!setup.tilt_from && setup.tilt_from !== "flat";

/** Gives the whole camera or one folder a height or width, or takes it away. */
function fix(volumeId: number, { name, setup }: Camera, folder: string, fixed?: Fixed) {
  if (folder === WHOLE_CAMERA)
    return setUpCamera(volumeId, name, { ...setup, height_m: null, view_width_m: null, ...fixed });
  const others = Object.entries(setup.within ?? {}).filter(([each]) => each !== folder);
  const all = fixed ? [...others, [folder, fixed]] : others;
  return setUpCamera(volumeId, name, {
    ...setup,
    within: all.length ? Object.fromEntries(all) : null,
  });
}

function inWords(camera: Camera, { height_m, view_width_m }: Fixed) {
  if (!view_width_m) return `the camera is ${height_m} m above the seabed.`;
  const width = `the view is ${figure(view_width_m)} m wide`;
  return isOblique(camera)
    ? `${width}, which is not used while the camera is tilted.`
    : `${width}, which is ${scaleText(view_width_m / widthPx(camera))}.`;
}

type Props = { volumeId: number; camera: Camera; isOnlyCamera: boolean };

export function FixedScales({ volumeId, camera, isOnlyCamera }: Props) {
  const { name, setup } = camera;
  const [isAsked, setAsked] = useState(false);
  const remove = useMutation({ mutationFn: (folder: string) => fix(volumeId, camera, folder) });
  const all: [string, Fixed][] = [[WHOLE_CAMERA, setup], ...Object.entries(setup.within ?? {})];
  const given = all.filter(([, fixed]) => fixed.height_m || fixed.view_width_m);
  const title = `One height or scale${isOnlyCamera ? "" : ` for the images of ${name} px`}`;
  const everywhere = given.length > 1 ? "In all other frames" : "In all frames";
  return (
    <section className={cx(ui.card, ui.stack)} aria-label={title}>
      <h2>{title}</h2>
      <div className={ui.row}>
        <p className={cx(ui.spacer, ui.muted)}>
          For a camera that keeps its distance, as on a sledge or a drop frame. Frames with laser
          dots, or with a scale or height in their metadata, keep their own.
        </p>
        {can("annotator") && !isAsked && (
          <button type="button" onClick={() => setAsked(true)}>
            Give a height or scale
          </button>
        )}
      </div>
      {given.map(([folder, fixed]) => (
        <div key={folder} className={ui.row}>
          <p className={ui.spacer}>
            {folder ? `In ${folder}` : everywhere}, {inWords(camera, fixed)}
          </p>
          {can("annotator") && (
            <button type="button" disabled={remove.isPending} onClick={() => remove.mutate(folder)}>
              Remove
            </button>
          )}
        </div>
      ))}
      {isAsked && <FixedScaleForm {...{ volumeId, camera }} onClose={() => setAsked(false)} />}
    </section>
  );
}

type FormProps = { volumeId: number; camera: Camera; onClose: () => void };

function FixedScaleForm({ volumeId, camera, onClose }: FormProps) {
  const { data: optics } = useQuery(opticsQuery(volumeId));
  const [way, setWay] = useState<Way>("height");
  if (!optics) return null;

  async function save(field: Fields) {
    const value = Number(field("value"));
    if (way === "height")
      await body(
        api.PUT("/api/v1/volumes/{volume_id}/optics", {
          params: { path: { volume_id: volumeId } },
          body: { ...optics, field_of_view_deg: Number(field("view")) },
        }),
      );
    const view_width_m = way === "pixel" ? (value * widthPx(camera)) / 1000 : value;
    const fixed = way === "height" ? { height_m: value } : { view_width_m };
    await fix(volumeId, camera, field("folder"), fixed);
    onClose();
  }
  return (
    <Form className={ui.stack} send={save}>
      <div className={styles.values}>
        {camera.folders.length > 0 && (
          <label>
            <span>It holds for</span>
            <select name="folder">
              <option value={WHOLE_CAMERA}>All frames</option>
              {camera.folders.map((folder) => (
                <option key={folder} value={folder}>
                  {folder}
                </option>
              ))}
            </select>
          </label>
        )}
        {!isOblique(camera) && (
          <label>
            <span>I know</span>
            <select value={way} onChange={(event) => setWay(event.target.value as Way)}>
              {Object.entries(WAYS).map(([value, text]) => (
                <option key={value} value={value}>
                  {text}
                </option>
              ))}
            </select>
          </label>
        )}
        {way === "height" && (
          <>
            <Value name="value" min={0.05} max={50} required>
              Height of the lens, m
            </Value>
            <Value name="view" stored={optics.field_of_view_deg} min={1} max={170} required>
              Field of view across, in water, degrees
            </Value>
          </>
        )}
        {way === "width" && (
          <Value name="value" min={0.01} max={100} required>
            Width at the image’s centre, m
          </Value>
        )}
        {way === "pixel" && (
          <Value name="value" min={10 / widthPx(camera)} max={100_000 / widthPx(camera)} required>
            Side of a pixel, mm
          </Value>
        )}
      </div>
      <div className={ui.row}>
        <button type="submit" className={ui.primary}>
          Use it
        </button>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
    </Form>
  );
}
