/** Rectangles that are excluded from review in every image of a volume. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, body, everyItem, type Schemas } from "../../../lib/api/client";
import { readAnew, zonesQuery } from "../../../lib/api/queries";
import { confirmingLoss } from "../../../lib/ui/dialogs/confirming";
import { percent } from "../../../lib/ui/format";
import { type Fields, Form } from "../../../lib/ui/forms/Form";
import { ui } from "../../../lib/ui/styles";
import { defineUndo, recordOnceDone } from "../../../lib/undo";
import type { Frame } from "../../annotations/editor";
import type { Point } from "../../annotations/geometry";
import { DrawingSurface } from "../../annotations/viewer/drawing/DrawingSurface";
import { refreshFrames } from "../../frames/queries";
import styles from "./Zones.module.css";

type Box = Schemas["NewZone"];
const EDGES = ["left", "top", "right", "bottom"] as const;

/** A zone is named by its edges, since it gets another id each time that an undo brings it back. */
type ZoneChange = { volumeId: number; box: Box; isExcluded: boolean };

async function changeZone({ volumeId, box, isExcluded }: ZoneChange): Promise<void> {
  const path = { volume_id: volumeId };
  if (isExcluded) {
    await confirmingLoss((query) =>
      body(api.POST("/api/v1/volumes/{volume_id}/zones", { params: { path, query }, body: box })),
    );
  } else {
    const zones = await everyItem((query) =>
      api.GET("/api/v1/volumes/{volume_id}/zones", { params: { path, query } }),
    );
    const zone_id = zones.findLast((zone) => EDGES.every((edge) => zone[edge] === box[edge]))?.id;
    if (zone_id)
      await body(api.DELETE("/api/v1/zones/{zone_id}", { params: { path: { zone_id } } }));
  }
  // A zone is taken off every frame's area.
  void refreshFrames();
  void readAnew(["zones"]);
  void readAnew(["regions"]);
}

const ZONE_STEPS = defineUndo<ZoneChange>({ name: "zones", revert: changeZone });

export function useZones(volumeId: number) {
  const { data: zones = [] } = useQuery(zonesQuery(volumeId));
  async function change({ left, top, right, bottom }: Box, isExcluded: boolean) {
    const box = { left, top, right, bottom };
    const changing = changeZone({ volumeId, box, isExcluded });
    const what = isExcluded ? "the new zone" : "your removal of a zone";
    await recordOnceDone(
      changing,
      volumeId,
      ZONE_STEPS,
      { volumeId, box, isExcluded: !isExcluded },
      { what },
    );
  }
  const add = useMutation({ mutationFn: (box: Box) => change(box, true) });
  const remove = useMutation({ mutationFn: (box: Box) => change(box, false) });
  return { zones, add: add.mutate, remove: remove.mutate, change };
}

type Zones = ReturnType<typeof useZones>;

type LayerProps = { frame: Frame; zones: Zones; scale: number; drawing: boolean };

export function ZoneLayer({ frame, zones, scale, drawing }: LayerProps) {
  const { image_width: width, image_height: height } = frame;
  const [draft, setDraft] = useState<Box>();
  const share = (value: number, side: number) => Math.min(Math.max(value / side, 0), 1);

  const boxOf = (from: Point, to: Point): Box => ({
    left: share(Math.min(from.x, to.x), width),
    top: share(Math.min(from.y, to.y), height),
    right: share(Math.max(from.x, to.x), width),
    bottom: share(Math.max(from.y, to.y), height),
  });
  function onDrawn(from: Point, to: Point) {
    const box = boxOf(from, to);
    if (box.left < box.right && box.top < box.bottom) zones.add(box);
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
        <DrawingSurface
          limits={frame}
          drag={{ onDraft: (ends) => setDraft(ends && boxOf(...ends)), onDrawn }}
        />
      )}
    </g>
  );
}

export function ZonePanel({ zones }: { zones: Zones }) {
  function submit(field: Fields) {
    const [left = 0, top = 0, right = 0, bottom = 0] = EDGES.map(
      (edge) => Number(field(edge)) / 100,
    );
    return zones.change({ left, top, right, bottom }, true);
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
          <button type="button" onClick={() => zones.remove(zone)}>
            Remove
          </button>
        </div>
      ))}
      <Form className={styles.edges} send={submit}>
        {EDGES.map((edge) => (
          <label key={edge}>
            {edge} %
            <input name={edge} type="number" min={0} max={100} step="any" required />
          </label>
        ))}
        <button type="submit">Exclude</button>
      </Form>
    </section>
  );
}
