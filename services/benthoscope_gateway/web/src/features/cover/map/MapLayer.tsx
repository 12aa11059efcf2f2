import type { Frame } from "../../annotations/editor";
import styles from "./Map.module.css";
import type { SubstrateMap } from "./queries";
import { useSubstrateColours } from "./Swatch";

// Of a cell's shorter side.
const TEXT_SHARE = 0.14;

/** Draws the cells in the image's pixels. Each patch of one label bears its name. */
export function MapLayer({ map, frame }: { map: SubstrateMap; frame: Frame }) {
  const colourOf = useSubstrateColours();
  const { columns, rows } = map;
  const [width, height] = [frame.image_width / columns, frame.image_height / rows];
  const fontSize = TEXT_SHARE * Math.min(width, height);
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
          // A nested picture cuts a long name off at the cell's edge.
          <svg key={at} {...box} aria-hidden>
            <text
              x={fontSize / 3}
              y={1.1 * fontSize}
              fontSize={fontSize}
              strokeWidth={fontSize / 5}
            >
              {label?.name}
            </text>
          </svg>
        ))}
    </g>
  );
}
