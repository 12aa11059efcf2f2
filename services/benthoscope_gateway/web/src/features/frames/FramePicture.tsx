import { useQueries } from "@tanstack/react-query";
import { zoomIdentity } from "d3-zoom";
import type { ReactNode } from "react";
import type { Schemas } from "../../lib/api/client";
import { tileQuery } from "../../lib/api/pictures";
import { cx, ui } from "../../lib/ui/styles";
import type { Frame } from "../annotations/editor";
import { TileImages } from "../annotations/viewer/TileImages";
import { tilesInView } from "../annotations/viewer/tiles";
import styles from "./FramePicture.module.css";

type Image = Pick<Schemas["Image"], "id" | "filename" | "width" | "height">;
export type Box = { x: number; y: number; width: number; height: number };

// About the widest that such a picture is shown. It decides how sharp the tiles are.
const SHOWN_PX = 640;

export function frameOf({ id, filename, width, height }: Image): Frame {
  return { image_id: id, filename, image_width: width, image_height: height };
}

type Props = {
  image: Image;
  box?: Box;
  label?: string;
  role?: "img" | "group";
  children?: ReactNode;
};

/** An image, or a box in it, that does not pan or zoom. Children are drawn in the image's pixels. */
export function FramePicture(props: Props) {
  const { image, box = { ...image, x: 0, y: 0 }, label, role = "img", children } = props;
  const zoom = SHOWN_PX / Math.max(box.width, box.height);
  const view = zoomIdentity.scale(zoom).translate(-box.x, -box.y);
  const size = { width: zoom * box.width, height: zoom * box.height };
  const tiles = tilesInView(frameOf(image), view, size);
  const pictures = useQueries({ queries: tiles.map(({ address }) => tileQuery(address, false)) });
  const error = pictures[0]?.error;
  if (error) return <p className={cx(styles.framePicture, ui.warning)}>{error.message}</p>;
  return (
    <svg
      className={styles.framePicture}
      role={role}
      aria-label={label ?? image.filename}
      viewBox={`${box.x} ${box.y} ${box.width} ${box.height}`}
    >
      {/* An inner svg clips what is drawn to the box. */}
      <svg {...{ x: box.x, y: box.y, width: box.width, height: box.height }} role="presentation">
        <g transform={`translate(${-box.x} ${-box.y})`}>
          <TileImages tiles={tiles} pictures={pictures} />
          {children}
        </g>
      </svg>
    </svg>
  );
}
