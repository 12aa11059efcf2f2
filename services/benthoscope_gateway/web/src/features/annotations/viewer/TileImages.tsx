import type { PlacedTile } from "./tiles";

type Props = { tiles: PlacedTile[]; pictures: { data?: HTMLImageElement }[] };

/** The tiles that have loaded, in the image's own pixels. */
export function TileImages({ tiles, pictures }: Props) {
  return tiles.map(({ place, x, y }, index) => {
    const picture = pictures[index]?.data;
    const scale = 2 ** place.level;
    return (
      picture && (
        <image
          key={picture.src}
          href={picture.src}
          x={x}
          y={y}
          width={picture.width * scale}
          height={picture.height * scale}
        />
      )
    );
  });
}
