import { notify } from "../../../lib/ui/notices";
import type { Region } from "../../annotations/regions";
import { ANCESTOR_KEY, ancestorIn, CHOICE_KEYS, type Suggestions } from "../suggestions";
import type { PatchKey, ReviewMode } from "./reviewMode";

/** Returns the keys that take the page's suggestions: those of its rows, and the ancestor's. */
export function choiceKeys(suggestions: Suggestions | undefined, mode: ReviewMode) {
  const all = [...(suggestions?.values() ?? [])];
  const taking = (key: string, label: string): PatchKey => [
    key,
    label,
    (region: Region) => {
      const [suggestion, at] = [suggestions?.get(region.id), CHOICE_KEYS.indexOf(key)];
      const choice = suggestion && (at < 0 ? ancestorIn(suggestion) : suggestion.choices[at]);
      if (choice) mode.choose?.(region, choice.label_id);
      else notify("This patch has no such suggestion.");
    },
  ];
  const used = CHOICE_KEYS.filter((_, at) => all.some(({ choices }) => choices[at]));
  return {
    rows: used.map((key) => taking(key, "Take a suggestion")),
    ancestor: all.some(ancestorIn) ? [taking(ANCESTOR_KEY, "Take the ancestor, ↑")] : [],
  };
}
