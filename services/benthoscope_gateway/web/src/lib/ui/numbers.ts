export const clamp = (value: number, low: number, high: number) =>
  Math.min(Math.max(value, low), high);

export const tenths = (value: number) => Math.round(10 * value) / 10;
