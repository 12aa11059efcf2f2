/** Sorts a video's tracks into the rows of its timeline. */

import type { Schemas } from "../../lib/api/client";

export type Span = {
  firstS: number;
  lastS: number;
  status: Schemas["Region"]["status"];
  labelId?: number;
  /** Its best sighting, and the frame of that. */
  regionId: number;
  imageId: number;
};

export type Row = {
  name: string;
  /** Without one, each track has its label's colour. */
  colour?: string;
  spans: Span[];
};

const MOST_LABEL_ROWS = 4;
/** Tracks that follow each other take turns among these, so that few hide each other. */
export const LANES = 3;

/** Annotations go by their labels, the commonest first. Rejected tracks have no row. */
export function rowsOf(spans: Span[], nameOf: (labelId?: number) => string): Row[] {
  const byLabel = new Map<number | undefined, Span[]>();
  const doubtful: Row = { name: "In doubt", colour: "#ffd166", spans: [] };
  const open: Row = { name: "Not reviewed", colour: "#7d909a", spans: [] };
  for (const span of spans.toSorted((a, b) => a.firstS - b.firstS)) {
    const { status, labelId } = span;
    if (status === "accepted") byLabel.get(labelId)?.push(span) ?? byLabel.set(labelId, [span]);
    else if (status === "unreviewed") open.spans.push(span);
    else if (status === "unsure" || status === "disputed") doubtful.spans.push(span);
  }
  const rows = [...byLabel]
    .map(([labelId, own]): Row => ({ name: nameOf(labelId) || "No label", spans: own }))
    .sort((a, b) => b.spans.length - a.spans.length);
  if (rows.length > MOST_LABEL_ROWS) {
    const rare = rows.splice(MOST_LABEL_ROWS - 1).flatMap((row) => row.spans);
    rows.push({ name: "Other labels", spans: rare.sort((a, b) => a.firstS - b.firstS) });
  }
  return [...rows, doubtful, open].filter((row) => row.spans.length);
}

/** Returns the track at a time, or within `reachS` of it. One in that lane comes first. */
export function spanAt(row: Row, seconds: number, lane: number, reachS: number): Span | undefined {
  let best: { span: Span; miss: number } | undefined;
  for (const [at, span] of row.spans.entries()) {
    const awayS = Math.max(span.firstS - seconds, seconds - span.lastS, 0);
    const miss = awayS + Math.abs((at % LANES) - lane) * reachS;
    if (awayS <= reachS && (!best || miss < best.miss)) best = { span, miss };
  }
  return best?.span;
}
