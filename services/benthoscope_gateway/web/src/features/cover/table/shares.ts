import type { Schemas } from "../../../lib/api/client";

const TENTHS = { minimumFractionDigits: 1, maximumFractionDigits: 1 };

const inPoints = (share: number) => (100 * share).toLocaleString("en", TENTHS);

const isTiny = (share: number) => share > 1e-9 && share < 0.0005;

const neverNothing = (share: number) => (isTiny(share) ? "<0.1" : inPoints(share));

/** Formats a share. A label that is present never shows as 0.0%. */
export const coverText = (share: number) => `${neverNothing(share)}%`;

export const rangeText = ({ low, high }: Schemas["Bounds"]) =>
  `${inPoints(low)}–${neverNothing(high)}`;
