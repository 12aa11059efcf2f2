/** Rectangles that are excluded from review in every image of a volume. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, type Schemas } from "../../../lib/api/client";
import { queryClient, zonesQuery } from "../../../lib/api/queries";
import { confirmingLoss } from "../../../lib/ui/dialogs/confirming";
import { percent } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import type { Frame } from "../../annotations/editor";
import { followDrag } from "../../annotations/viewer/Rings";
import viewportStyles from "../../annotations/viewer/Viewport.module.css";
import { refreshFrames } from "../../frames/queries";
import styles from "./Zones.module.css";

type Box = Schemas["NewZone"];
const EDGES = ["left", "top", "right", "bottom"] as const;

export function useZones(volumeId: number) {
  const { data: zones = [] } = useQuery(zonesQuery(volumeId));
  async function onSuccess() {
    // A zone is taken off every frame's area.
    void refreshFrames();
    for (const key of ["zones", "regions"]) {
      // A first fetch that is under way would not be repeated, and may be from before the change.
      await queryClient.cancelQueries({ queryKey: [key] });
      void queryClient.invalidateQueries({ queryKey: [key] });
    }
  }
  const add = useMutation({
    mutationFn: (zone: Box) =>
      confirmingLoss((query) =>
        body(
          api.POST("/api/v1/volumes/{volume_id}/zones", {
            params: { path: { volume_id: volumeId }, query },
            body: zone,
          }),
        ),
      ),
    onSuccess,
  });
  const remove = useMutation({
    mutationFn: (zone_id: number) =>
      body(api.DELETE("/api/v1/zones/{zone_id}", { params: { path: { zone_id } } })),
    onSuccess,
  });
  return { zones, add: add.mutate, remove: remove.mutate };
}

type Zones = ReturnType<typeof useZones>;

type LayerProps = { frame: Frame; zones: Zones; scale: number; drawing: boolean };

export function ZoneLayer({ frame, zones, scale, drawing }: LayerProps) {
  const { image_width: width, image_height: height } = frame;
  const [draft, setDraft] = useState<Box>();
  const share = (value: number, side: number) => Math.min(Math.max(value / side, 0), 1);

  function draw(event: Parameters<typeof followDrag>[0]) {
    if (event.shiftKey) return;
    let box: Box | undefined;
    followDrag(
      event,
      (from, to) => {
        box = {
          left: share(Math.min(from.x, to.x), width),
          top: share(Math.min(from.y, to.y), height),
          right: share(Math.max(from.x, to.x), width),
          bottom: share(Math.max(from.y, to.y), height),
        };
        setDraft(box);
      },
      () => {
        if (box && box.left < box.right && box.top < box.bottom) zones.add(box);
        setDraft(undefined);
      },
    );
  }
  return (
    <g>
      <pattern
        id="hatch"
        width={10}
        height={10}
        patternUnits="userSpaceOnUse"
        patternTransform={`rotate(45) scale(${1 / scale})`}
      >
        <rect width={10} height={10} fill="#0008" />
        <rect width={2} height={10} fill="#ff8a7a99" />
      </pattern>
      {[...zones.zones, ...(draft ? [{ ...draft, id: 0 }] : [])].map((zone) => (
        <rect
          key={zone.id}
          className={styles.zone}
          x={zone.left * width}
          y={zone.top * height}
          width={(zone.right - zone.left) * width}
          height={(zone.bottom - zone.top) * height}
        />
      ))}
      {drawing && (
        <rect
          className={cx(viewportStyles.drawing, viewportStyles.grabs)}
          x={-width}
          y={-height}
          width={3 * width}
          height={3 * height}
          onPointerDown={draw}
        />
      )}
    </g>
  );
}

export function ZonePanel({ zones }: { zones: Zones }) {
  function submit(form: FormData) {
    const [left = 0, top = 0, right = 0, bottom = 0] = EDGES.map(
      (edge) => Number(form.get(edge)) / 100,
    );
    zones.add({ left, top, right, bottom });
  }
  return (
    <section className={styles.zones}>
      <h2>Excluded in all images</h2>
      <p className={ui.muted}>
        Drag over text or vehicle parts. You will not be asked about them, and your annotations
        stay.
      </p>
      {zones.zones.map((zone) => (
        <div className={ui.row} key={zone.id}>
          <span className={ui.spacer}>{EDGES.map((edge) => percent(zone[edge])).join(" ")}</span>
          <button type="button" onClick={() => zones.remove(zone.id)}>
            Remove
          </button>
        </div>
      ))}
      <form action={submit}>
        {EDGES.map((edge) => (
          <label key={edge}>
            {edge} %
            <input name={edge} type="number" min={0} max={100} step="any" required />
          </label>
        ))}
        <button type="submit">Exclude</button>
      </form>
    </section>
  );
}
