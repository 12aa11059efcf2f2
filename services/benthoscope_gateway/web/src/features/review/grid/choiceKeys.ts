import { notify } from "../../../lib/ui/notices";
import { ANCESTOR_KEY, ancestorIn, CHOICE_KEYS, type Suggested } from "../suggestions";
import type { PatchKey, ReviewMode } from "./reviewMode";

/** Returns the keys that take the page's suggestions: those of its rows, and the ancestor's. */
export function choiceKeys<Item>(
  items: Item[],
  suggestionFor: (item: Item) => Suggested | undefined,
  mode: ReviewMode<Item>,
) {
  const all = items.flatMap((item) => suggestionFor(item) ?? []);
  const taking = (key: string, label: string): PatchKey<Item> => [
    key,
    label,
    (item) => {
      const [suggestion, at] = [suggestionFor(item), CHOICE_KEYS.indexOf(key)];
      const choice = suggestion && (at < 0 ? ancestorIn(suggestion) : suggestion.choices[at]);
      if (choice) mode.choose?.(item, choice.label_id);
      else notify("This patch has no such suggestion.");
    },
  ];
  const used = CHOICE_KEYS.filter((_, at) => all.some(({ choices }) => choices[at]));
  return {
    rows: used.map((key) => taking(key, "Take a suggestion")),
    ancestor: all.some(ancestorIn) ? [taking(ANCESTOR_KEY, "Take the ancestor, ↑")] : [],
  };
}
