import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { imageQuery } from "../../../lib/api/queries";
import { Dialog } from "../../../lib/ui/dialogs/Dialog";
import { Pending } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import type { Geometry } from "../../annotations/geometry";
import { ShapeLine } from "../../annotations/ShapeLine";
import { type Focus, Viewport } from "../../annotations/viewer/Viewport";
import styles from "./Closeup.module.css";

const DOT_PX = 5;

export type Drawn = { geometry: Geometry; role: "animal" | "find" | "aside" };

type Props = {
  volumeId: number;
  imageId: number;
  shapes: Drawn[];
  focus?: Focus;
  onClose: () => void;
  /** Says what the shapes are. */
  children: ReactNode;
};

/** An image to pan and zoom, with shapes of the frozen truth, which its own page does not show. */
export function Closeup({ volumeId, imageId, shapes, focus, onClose, children }: Props) {
  const query = useQuery(imageQuery(imageId));
  const image = query.data;
  const frame = image && {
    image_id: imageId,
    filename: image.filename,
    image_width: image.width,
    image_height: image.height,
  };
  // A square that is wider than the image would only shrink it.
  const fits = image && focus && focus.side < Math.min(image.width, image.height);
  return (
    <Dialog label="The image" className={cx(ui.card, styles.closeup)} onClose={onClose}>
      <div className={ui.row}>
        <h2 className={cx(ui.spacer, ui.clipped)}>{image?.filename}</h2>
        <Link to={`/volumes/${volumeId}/images/${imageId}`}>Open it with today’s annotations</Link>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </div>
      <p>{children}</p>
      {frame ? (
        <Viewport frame={frame} focus={fits ? focus : undefined}>
          {(scale) =>
            shapes.map(({ geometry, role }, place) => (
              <ShapeLine
                key={place}
                geometry={geometry}
                dotRadius={DOT_PX / scale}
                className={styles.shape}
                data-role={role}
              />
            ))
          }
        </Viewport>
      ) : (
        <Pending query={query} what="the image" />
      )}
    </Dialog>
  );
}
