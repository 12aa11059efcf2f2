import type { PositionedTile } from "./tiles";

type Props = { tiles: PositionedTile[]; pictures: { data?: HTMLImageElement }[] };

/** The tiles that have loaded, in the image's own pixels. */
export function TileImages({ tiles, pictures }: Props) {
  return tiles.map(({ address, x, y }, index) => {
    const picture = pictures[index]?.data;
    const scale = 2 ** address.level;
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
