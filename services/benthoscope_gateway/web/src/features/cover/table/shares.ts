import type { Schemas } from "../../../lib/api/client";

const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1 };

const inPoints = (share: number) => (100 * share).toLocaleString("en", TENTHS);

/** Formats a share. A label that is present never shows as 0.0%. */
export const coverText = (share: number) =>
  share > 0 && share < 0.0005 ? "< 0.1%" : `${inPoints(share)}%`;

export const rangeText = ({ low, high }: Schemas["Bounds"]) => `${inPoints(low)}–${inPoints(high)}`;
