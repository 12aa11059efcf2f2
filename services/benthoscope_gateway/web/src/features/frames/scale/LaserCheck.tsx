/** A few frames of one camera with the dots that were found, and her ruling on them. */

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, body, type Schemas } from "../../../lib/api/client";
import { can } from "../../../lib/api/session";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { counted, number } from "../../../lib/ui/format";
import { Notes } from "../../../lib/ui/Notes";
import { cx, ui } from "../../../lib/ui/styles";
import { recordFinal } from "../../../lib/undo";
import { Viewport } from "../../annotations/viewer/Viewport";
import checksStyles from "../checks.module.css";
import { FramePicture, frameOf } from "../FramePicture";
import { refreshFrames } from "../queries";
import styles from "./LaserCheck.module.css";
import { LineTool } from "./LineTool";
import { placeExampleDots } from "./writes";

type Camera = Schemas["Camera"];
type Frame = Schemas["Frame"];

function withoutFinds({ samples }: Camera, isMeasured: boolean): string {
  const isMarked = samples.some(({ laser_dots }) => laser_dots);
  if (isMarked) {
    const others = isMeasured
      ? "None were found in the other frames"
      : "Not all other frames have been searched for dots yet";
    return `The dots below were placed by hand. ${others}. “Mark the dots here” makes the others follow a frame.`;
  }
  const found = isMeasured
    ? "No laser dots were found"
    : "Not all frames have been searched for laser dots yet";
  return `${found}. If you can see some, mark them in one frame, and the others will follow.`;
}

function standing(camera: Camera, isMeasured: boolean): string {
  const { state, with_dots, frames } = camera;
  const share = `${number(with_dots)} of ${counted(frames, "frame")}`;
  return {
    waiting: `Dots were found in ${share}. Are the two joined dots lasers in each picture below? The laser spacing is the distance between those two.`,
    confirmed: `The dots are confirmed in ${share}. The laser spacing is the distance between the two that are joined.`,
    none: "These images are marked as having no lasers.",
    not_found: withoutFinds(camera, isMeasured),
  }[state];
}

type Props = { volumeId: number; camera: Camera; isOnlyCamera: boolean; isMeasured: boolean };

export function LaserCheck({ volumeId, camera, isOnlyCamera, isMeasured }: Props) {
  const [marking, setMarking] = useState<Frame>();
  const { name, state, fingerprint } = camera;
  const rule = useMutation({
    mutationFn: (decision: Schemas["LaserDecision"]) =>
      body(
        api.POST("/api/v1/volumes/{volume_id}/lasers", {
          params: { path: { volume_id: volumeId } },
          body: { decision, camera: name, fingerprint },
        }),
      ),
    onSuccess: () =>
      recordFinal(volumeId, "your answer on the laser dots", "Change it under Images › Scale."),
    onSettled: refreshFrames,
  });
  const title = isOnlyCamera ? "Laser dots" : `Laser dots in the images of ${name} px`;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label={title}>
      <h2>{title}</h2>
      <div className={ui.row}>
        <p className={ui.spacer}>{standing(camera, isMeasured)}</p>
        {can("annotator") && (
          <fieldset className={ui.row} disabled={rule.isPending}>
            {state === "waiting" && (
              <>
                <button type="button" className={ui.primary} onClick={() => rule.mutate("confirm")}>
                  Yes, these are the lasers
                </button>
                <button type="button" onClick={() => rule.mutate("none")}>
                  There are no lasers
                </button>
              </>
            )}
            {(state === "confirmed" || state === "none") && (
              <button type="button" onClick={() => rule.mutate("undo")}>
                Take that back
              </button>
            )}
          </fieldset>
        )}
      </div>
      {state !== "none" && (
        <ul className={styles.laserSamples}>
          {camera.samples.map((frame) => (
            <Sample key={frame.id} frame={frame} onMark={() => setMarking(frame)} />
          ))}
        </ul>
      )}
      {marking && (
        <Marking volumeId={volumeId} frame={marking} onClose={() => setMarking(undefined)} />
      )}
    </section>
  );
}

function Sample({ frame, onMark }: { frame: Frame; onMark: () => void }) {
  const [x1 = 0, y1 = 0, x2 = 0, y2 = 0] = frame.laser_dots ?? [];
  const spacing = Math.hypot(x2 - x1, y2 - y1);
  const r = Math.min(0.15 * spacing, 0.025 * frame.width);
  const side = spacing + 10 * r;
  const closeUp = { x: (x1 + x2 - side) / 2, y: (y1 + y2 - side) / 2, width: side, height: side };
  // The line stops at the rings, so that it hides nothing of the dots.
  const [dx, dy] = [(r * (x2 - x1)) / spacing, (r * (y2 - y1)) / spacing];
  const pair = spacing > 0 && (
    <g className={checksStyles.guess}>
      <circle cx={x1} cy={y1} r={r} />
      <circle cx={x2} cy={y2} r={r} />
      <line x1={x1 + dx} y1={y1 + dy} x2={x2 - dx} y2={y2 - dy} />
    </g>
  );
  return (
    <li>
      <div className={styles.pictures}>
        <FramePicture image={frame}>{pair}</FramePicture>
        {pair && (
          <FramePicture image={frame} box={closeUp} label={`The dots of ${frame.filename}`}>
            {pair}
          </FramePicture>
        )}
      </div>
      <div className={ui.row}>
        <Link className={cx(ui.spacer, ui.clipped)} to={`../images/${frame.id}`}>
          {frame.filename}
        </Link>
        {can("annotator") && (
          <button type="button" onClick={onMark}>
            Mark the dots here
          </button>
        )}
      </div>
    </li>
  );
}

type MarkingProps = { volumeId: number; frame: Frame; onClose: () => void };

function Marking({ volumeId, frame, onClose }: MarkingProps) {
  const { mutate, error, isPending, submittedAt } = useMutation({
    mutationFn: (dots: number[]) => placeExampleDots(volumeId, frame.id, dots),
    onSuccess: onClose,
    meta: { showsError: true },
  });
  const shown = frameOf(frame);
  return (
    <Dialog label="Mark the laser dots" className={cx(ui.card, styles.marking)} onClose={onClose}>
      <div className={ui.row}>
        <p className={ui.spacer}>
          {isPending
            ? "Looking for these dots in the other frames…"
            : "Click the two laser dots whose spacing you know. The other frames will follow them. The wheel zooms, and Shift with a drag pans."}
        </p>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
      </div>
      <Notes error={error} />
      <Viewport frame={shown}>
        {() => !isPending && <LineTool key={submittedAt} frame={shown} onDraw={mutate} />}
      </Viewport>
    </Dialog>
  );
}
