export const number = (value: number) => value.toLocaleString("en");

export const percent = (share: number) => `${Math.round(100 * share)}%`;

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}

export function date(iso: string): string {
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** Formats a number with three significant digits, or with all digits before the point. */
export const figure = (value: number) =>
  value < 100 ? value.toLocaleString("en", { maximumSignificantDigits: 3 }) : whole(value);

export const whole = (value: number) => number(Math.round(value));
