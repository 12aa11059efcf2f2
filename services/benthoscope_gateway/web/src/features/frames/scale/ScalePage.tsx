/** The guesses about a volume's scale that wait for a person. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { Fragment } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { volumeQuery } from "../../../lib/api/queries";
import { can } from "../../../lib/api/session";
import { useWorkspace } from "../../../lib/api/workspace";
import { counted, number } from "../../../lib/ui/format";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import { recordFinal } from "../../../lib/undo";
import checksStyles from "../checks.module.css";
import { camerasQuery, changeFrames, changeRules, rulesQuery, scaleChecksQuery } from "../queries";
import { CameraCard } from "./CameraCard";
import { FixedScales } from "./FixedScales";
import { LaserCheck } from "./LaserCheck";
import { OpticsForm } from "./OpticsForm";
import styles from "./ScalePage.module.css";
import { HOLDS, SOURCES, scaleText } from "./scale";

type Checks = Schemas["ScaleChecks"];

export function ScalePage() {
  const query = useQuery(volumeQuery(useWorkspace().volumeId));
  return query.data ? <Scale volume={query.data} /> : <Pending query={query} what="the volume" />;
}

function Scale({ volume }: { volume: Schemas["Volume"] }) {
  const query = useQuery(scaleChecksQuery(volume));
  const checks = query.data;
  if (!checks) return <Pending query={query} what="the scale" />;
  return (
    <main className={cx(ui.page, checksStyles.frameChecks)}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Check the scale</h1>
        <Link to="../numbers">Back to the counts</Link>
      </div>
      {checks.unmeasured > 0 && (
        <p className={ui.warning}>
          Measuring has yet to look at {counted(checks.unmeasured, "frame")}. It starts when you
          open <Link to="../numbers">the counts</Link>.
        </p>
      )}
      <OpticsForm volumeId={volume.id} />
      <Cameras volume={volume} />
      <Footprints volumeId={volume.id} waiting={checks.unclear_footprints} />
      {checks.held_count > 0 && <HeldScales volumeId={volume.id} checks={checks} />}
      {checks.cameras.map((camera) => (
        <LaserCheck
          key={camera.name}
          volumeId={volume.id}
          camera={camera}
          isOnlyCamera={checks.cameras.length === 1}
          isMeasured={!checks.unmeasured}
        />
      ))}
    </main>
  );
}

function Cameras({ volume }: { volume: Schemas["Volume"] }) {
  const { data: { cameras = [] } = {} } = useQuery(camerasQuery(volume));
  // Cropped images each have a size of their own, and are not worth listing one by one.
  const listed = cameras.filter(
    ({ setup, frames }, index) =>
      index === 0 ||
      setup.tilt_from ||
      setup.height_m ||
      setup.view_width_m ||
      setup.within ||
      frames > 2,
  );
  return listed.map((camera) => (
    <Fragment key={camera.name}>
      <CameraCard volumeId={volume.id} camera={camera} isOnlyCamera={cameras.length === 1} />
      <FixedScales volumeId={volume.id} camera={camera} isOnlyCamera={cameras.length === 1} />
    </Fragment>
  ));
}

const FOOTPRINTS = [
  ["image", "The whole image"],
  ["seabed", "Only the seabed"],
] as const;

function Footprints({ volumeId, waiting }: { volumeId: number; waiting: number }) {
  const { data: rules } = useQuery(rulesQuery(volumeId));
  const change = useMutation({
    mutationFn: (footprint: Schemas["Footprint"]) => changeRules(volumeId, { footprint }),
  });
  if (!waiting && !rules?.footprint) return null;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Footprints">
      <h2>Footprints</h2>
      <div className={ui.row}>
        <p className={ui.spacer}>
          Some images have black or transparent surround. What does the area in their metadata
          cover?
        </p>
        {FOOTPRINTS.map(([footprint, text]) => (
          <button
            type="button"
            key={footprint}
            className={rules?.footprint === footprint ? ui.primary : undefined}
            aria-pressed={rules?.footprint === footprint}
            disabled={!can("annotator")}
            onClick={() => change.mutate(footprint)}
          >
            {text}
          </button>
        ))}
      </div>
    </section>
  );
}

function HeldScales({ volumeId, checks }: { volumeId: number; checks: Checks }) {
  const { held, held_count } = checks;
  const confirm = useMutation({
    mutationFn: (ids: number[]) => changeFrames(volumeId, ids, { scale_confirmed: true }),
    onSuccess: () =>
      recordFinal(
        volumeId,
        "the confirmation of a scale",
        "Correct the image’s dots, or exclude it.",
      ),
  });
  const button = (text: string, ids: number[]) =>
    can("annotator") && (
      <button type="button" disabled={confirm.isPending} onClick={() => confirm.mutate(ids)}>
        {text}
      </button>
    );
  return (
    <section className={cx(ui.card, ui.stack)}>
      <h2>Scales that are held back</h2>
      <div className={ui.row}>
        <p className={ui.spacer}>
          Densities leave out {counted(held_count, "frame")} whose scale is in doubt. Open an image
          to correct its dots or to exclude it, or confirm that its scale is right.
          {held_count > held.length && ` The first ${number(held.length)} are listed.`}
        </p>
        {held.length > 1 &&
          button(
            `Confirm all ${number(held.length)}`,
            held.map(({ image_id }) => image_id),
          )}
      </div>
      <div className={cx(ui.scrolls, styles.heldScales)}>
        <table className={ui.figures} aria-label="Scales that are held back">
          <thead>
            <tr>
              <th>Image</th>
              <th>Its scale</th>
              <th>Usual scale</th>
              <th className={ui.words}>From</th>
              <th className={ui.words}>Why it is held back</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {held.map(({ image_id, filename, metres_per_px, usual_metres_per_px, ...why }) => (
              <tr key={image_id}>
                <th scope="row">
                  <Link to={`../images/${image_id}`}>{filename}</Link>
                </th>
                <td>{scaleText(metres_per_px)}</td>
                <td>{usual_metres_per_px ? scaleText(usual_metres_per_px) : "none"}</td>
                <td className={ui.words}>{SOURCES[why.source]}</td>
                <td className={ui.words}>{HOLDS[why.hold]}</td>
                <td>{button("Confirm", [image_id])}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}
