import { number } from "../../lib/ui/format";

const MOST_NAMED = 20;

/** Such as "a, b and 7 more". */
export function someNames(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${number(more)} more` : "");
}
