import type { ZoomTransform } from "d3-zoom";
import type { TileAddress } from "../../../lib/api/pictures";
import type { Size } from "../../../lib/ui/useSize";
import type { Frame } from "../editor";

const TILE_PX = 512;

export type PositionedTile = { address: TileAddress; x: number; y: number };

const topLevel = ({ image_width, image_height }: Frame) =>
  Math.max(0, Math.ceil(Math.log2(Math.max(image_width, image_height) / TILE_PX)));

/** Returns the tiles, at most two by two, that cover the whole image. */
export function overviewTiles(frame: Frame): PositionedTile[] {
  const { image_id, image_width, image_height } = frame;
  const level = Math.max(0, topLevel(frame) - 1);
  const span = TILE_PX * 2 ** level;
  const steps = (length: number) => (length > span ? [0, 1] : [0]);
  return steps(image_height).flatMap((row) =>
    steps(image_width).map((column) => ({
      address: { image_id, level, column, row },
      x: column * span,
      y: row * span,
    })),
  );
}

/** Returns one coarse tile of the whole image, and then the sharp tiles that the view touches. */
export function tilesInView(frame: Frame, view: ZoomTransform, size: Size): PositionedTile[] {
  const { image_id, image_width, image_height } = frame;
  const top = topLevel(frame);
  const level = Math.max(0, Math.floor(-Math.log2(view.k * devicePixelRatio)));
  const tiles = [{ address: { image_id, level: top, column: 0, row: 0 }, x: 0, y: 0 }];
  if (level >= top) return tiles;

  const span = TILE_PX * 2 ** level;
  const [left, upper] = view.invert([0, 0]);
  const [right, lower] = view.invert([size.width, size.height]);
  const first = (edge: number) => Math.max(0, Math.floor(edge / span));
  for (let row = first(upper); row * span < Math.min(lower, image_height); row++) {
    for (let column = first(left); column * span < Math.min(right, image_width); column++) {
      tiles.push({ address: { image_id, level, column, row }, x: column * span, y: row * span });
    }
  }
  return tiles;
}
