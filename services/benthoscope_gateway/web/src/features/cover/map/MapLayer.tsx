import type { Frame } from "../../annotations/editor";
import styles from "./Map.module.css";
import type { SubstrateMap } from "./queries";
import { useSubstrateColours } from "./Swatch";

// Of a cell's shorter side.
const TEXT_SHARE = 0.14;
// A letter's usual width and a line's height, in font sizes.
const [LETTER, LINE] = [0.62, 1.1];

type Box = { x: number; y: number; width: number; height: number };

/** Draws the cells in the image's pixels. Each patch of one label bears its name. */
export function MapLayer({ map, frame }: { map: SubstrateMap; frame: Frame }) {
  const colourOf = useSubstrateColours();
  const { columns, rows } = map;
  const [width, height] = [frame.image_width / columns, frame.image_height / rows];
  const cells = map.cells.map((entry, at) => ({
    at,
    label: map.legend[entry],
    box: { x: (at % columns) * width, y: Math.floor(at / columns) * height, width, height },
    continuesLeft: at % columns > 0 && map.cells[at - 1] === entry,
    continuesUp: map.cells[at - columns] === entry,
  }));
  const edges = cells.map(
    ({ box: { x, y }, continuesLeft, continuesUp }) =>
      `${continuesLeft ? "" : `M${x} ${y}v${height}`}${continuesUp ? "" : `M${x} ${y}h${width}`}`,
  );
  return (
    <g className={styles.layer} data-part="substrate-map">
      {cells.map(({ at, box, label }) => (
        <rect key={at} {...box} fill={colourOf(label?.label_id ?? null)} data-part="cell" />
      ))}
      <path className={styles.edge} d={edges.join("")} />
      {cells
        .filter(({ at }) => map.corrected.includes(at))
        .map(({ at, box }) => (
          <rect key={at} {...box} className={styles.corrected} />
        ))}
      {cells
        .filter(({ continuesLeft, continuesUp }) => !continuesLeft && !continuesUp)
        .map(({ at, box, label }) => (
          <Caption key={at} box={box} name={label?.name ?? ""} />
        ))}
    </g>
  );
}

/** A name with each word on a line of its own, and small enough to stay in its cell. */
function Caption({ box: { x, y, width, height }, name }: { box: Box; name: string }) {
  const words = name.split(" ");
  const longest = Math.max(...words.map((word) => word.length));
  const size = Math.min(
    TEXT_SHARE * Math.min(width, height),
    width / (LETTER * (longest + 1)),
    height / (LINE * (words.length + 1)),
  );
  const lines = words.map((word, line) => ({ word, top: y + LINE * size * (line + 1) }));
  return (
    <text fontSize={size} strokeWidth={size / 5}>
      {lines.map(({ word, top }) => (
        <tspan key={top} x={x + size / 3} y={top}>
          {word}
        </tspan>
      ))}
    </text>
  );
}
