/** One camera's tilt: what is known, what is missing, and a frame to check it on. */

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { counted } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import { FramePicture } from "../FramePicture";
import { type CameraChange, frameQuery, setUpCamera } from "../queries";
import styles from "./CameraCard.module.css";
import { CameraForm } from "./CameraForm";
import { NearStrip } from "./NearStrip";

type Camera = Schemas["CameraCheck"];

const SOURCES = {
  given: "as it was given",
  lasers: "by the lasers",
  motion: "by the frames’ motion",
};

function standing({ setup: { tilt_from }, tilt_deg, motion_tilt_deg, held_frames }: Camera) {
  const isFlat = tilt_from === "flat" || (!tilt_from && !held_frames);
  return [
    isFlat &&
      (tilt_from
        ? "The camera is taken to look straight down."
        : "The camera is taken to look straight down, apart from any slight tilt in its motion."),
    tilt_from &&
      tilt_from !== "flat" &&
      tilt_deg !== null &&
      `The tilt is ${tilt_deg}° from straight down, ${SOURCES[tilt_from]}.`,
    held_frames > 0 && `The scale of ${counted(held_frames, "frame")} is held back.`,
    motion_tilt_deg !== null &&
      tilt_from !== "motion" &&
      `The motion shows a tilt of about ${Math.round(motion_tilt_deg)}°.`,
  ]
    .filter(Boolean)
    .join(" ");
}

type Props = { volumeId: number; camera: Camera; isOnlyCamera: boolean };

export function CameraCard({ volumeId, camera, isOnlyCamera }: Props) {
  const { name, setup, problems, held_frames, disagreeing_frames } = camera;
  const [isAsked, setAsked] = useState(false);
  const change = useMutation({
    mutationFn: (changed: CameraChange) => setUpCamera(volumeId, name, { ...setup, ...changed }),
  });
  const isOpen = isAsked || held_frames > 0 || !!setup.tilt_from;
  const title = isOnlyCamera ? "Camera tilt" : `Camera tilt in the images of ${name} px`;
  const button = (text: string, onClick: () => void) =>
    can("annotator") && (
      <button type="button" disabled={change.isPending} onClick={onClick}>
        {text}
      </button>
    );
  return (
    <section className={cx(ui.card, ui.stack)} aria-label={title}>
      <h2>{title}</h2>
      <div className={ui.row}>
        <p className={ui.spacer}>{standing(camera)}</p>
        {!isOpen && button("It is tilted", () => setAsked(true))}
        {disagreeing_frames > 0 &&
          button("The tilt is right", () => change.mutate({ overrules_motion: true }))}
        {setup.near_share && button("Reset the strip", () => change.mutate({ near_share: null }))}
      </div>
      {problems.map((problem) => (
        <p key={problem} className={ui.warning}>
          {problem}
        </p>
      ))}
      {isOpen && (
        <div className={styles.sides}>
          {can("annotator") && <CameraForm volumeId={volumeId} camera={camera} />}
          <Sample
            samples={camera.samples}
            onMove={(near_share) => change.mutateAsync({ near_share })}
          />
        </div>
      )}
    </section>
  );
}

type SampleProps = { samples: Schemas["Image"][]; onMove: (share: number) => Promise<unknown> };

function Sample({ samples, onMove }: SampleProps) {
  const [turns, setTurns] = useState(0);
  const id = samples[turns % samples.length]?.id ?? 0;
  const { data: frame } = useQuery({ ...frameQuery(id), placeholderData: keepPreviousData });
  if (!frame) return null;
  const { perspective } = frame;
  return (
    <div className={ui.stack}>
      {perspective && frame.to_metres ? (
        <NearStrip
          {...{ frame, onMove }}
          toMetres={frame.to_metres}
          share={perspective.near_share}
        />
      ) : (
        <div className={styles.picture}>
          <FramePicture image={frame} />
        </div>
      )}
      <div className={ui.row}>
        <Link className={cx(ui.spacer, ui.clipped)} to={`../images/${frame.id}`}>
          {frame.filename}
        </Link>
        {samples.length > 1 && (
          <button type="button" onClick={() => setTurns(turns + 1)}>
            Another frame
          </button>
        )}
      </div>
    </div>
  );
}
