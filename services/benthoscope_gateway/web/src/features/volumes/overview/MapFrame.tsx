import type { ReactNode } from "react";
import { figure } from "../../../lib/ui/format";
import { ui } from "../../../lib/ui/styles";
import styles from "./PathMap.module.css";
import { roundLength } from "./projection";

const LONGEST_BAR_PX = 100;

const degrees = (value: number, [positive, negative]: string) =>
  `${Math.abs(value).toFixed(4)}° ${value < 0 ? negative : positive}`;

export const positionText = ({ latitude, longitude }: { latitude: number; longitude: number }) =>
  `${degrees(latitude, "NS")}, ${degrees(longitude, "EW")}`;

type Props = {
  title: string;
  size: { width: number; height: number };
  metresPerPx: number;
  path: { x: number; y: number; starts_line: boolean }[];
  caption: ReactNode;
  /** What is drawn over the path. */
  children: ReactNode;
};

/** A map of a path, with its scale bar and north arrow. */
export function MapFrame({ title, size, metresPerPx, path, caption, children }: Props) {
  const { width, height } = size;
  const bar = roundLength(LONGEST_BAR_PX * metresPerPx);
  const line = path.map(({ x, y, starts_line }) => `${starts_line ? "M" : "L"}${x} ${y}`);
  return (
    <figure className={styles.map}>
      <svg viewBox={`0 0 ${width} ${height}`}>
        <title>{title}</title>
        <path d={line.join("")} />
        {children}
        <path d={`M10 ${height - 13}v4h${bar / metresPerPx}v-4`} />
        <text x={16 + bar / metresPerPx} y={height - 8}>
          {bar < 1000 ? `${figure(bar)} m` : `${figure(bar / 1000)} km`}
        </text>
        <text x={width - 28} y={17}>
          N ↑
        </text>
      </svg>
      <figcaption className={ui.muted}>{caption}</figcaption>
    </figure>
  );
}
