import { useLayoutEffect, useRef } from "react";
import type { Circle } from "../../../lib/api/client";
import { cx } from "../../../lib/ui/styles";
import { colourOf } from "../../labels/colours";
import type { ShownItem } from "../queries";
import styles from "./Picture.module.css";
import type { Piece } from "./pictures";

type Props = { item: ShownItem; pieces?: Piece[]; longSidePx?: number };

/** Draws an item on a canvas, which shows it whole in the very next frame. */
export function Picture({ item, pieces, longSidePx = 1024 }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    const pen = canvas.current?.getContext("2d");
    if (pen) draw(pen, item, pieces ?? [], longSidePx);
  }, [item, pieces, longSidePx]);
  if (pieces?.length === 0) {
    return (
      <p className={cx(styles.picture, styles.gone)} data-part="picture" data-item={item.id}>
        Image missing
      </p>
    );
  }
  return (
    <canvas
      ref={canvas}
      className={styles.picture}
      data-part="picture"
      role="img"
      aria-label={item.filename}
      data-item={item.id}
    />
  );
}

function draw(pen: CanvasRenderingContext2D, item: ShownItem, pieces: Piece[], longSidePx: number) {
  const { patch, circle } = item;
  const [width, height] = patch ? [patch.side, patch.side] : [item.image_width, item.image_height];
  const zoom = longSidePx / Math.max(width, height);
  pen.canvas.width = Math.ceil(zoom * width);
  pen.canvas.height = Math.ceil(zoom * height);
  pen.scale(zoom, zoom);
  if (patch) pen.translate(width / 2 - patch.x, height / 2 - patch.y);
  for (const { source, x, y, scale } of pieces) {
    // One pixel of overlap, or the background would show between two tiles.
    const overlap = pieces.length > 1 ? 1 / zoom : 0;
    if (!source.width) continue;
    pen.drawImage(source, x, y, scale * source.width + overlap, scale * source.height + overlap);
  }
  if (!circle || !pieces.length) return;
  for (const annotation of item.annotations) {
    ring(pen, annotation, colourOf(annotation.label_ids[0]), 4 / zoom);
  }
  ring(pen, circle, "#fff9", 2 / zoom);
}

function ring(pen: CanvasRenderingContext2D, { x, y, r }: Circle, colour: string, width: number) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  pen.arc(x, y, r, 0, 2 * Math.PI);
  pen.stroke();
}
