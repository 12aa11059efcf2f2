import type { Schemas } from "../../../lib/api/client";
import { percent } from "../../../lib/ui/format";
import { cx, ui } from "../../../lib/ui/styles";
import type { Tree } from "../../labels/tree";
import { ANCESTOR_KEY, ancestorIn, CHOICE_KEYS, type Suggested } from "../suggestions";
import gridStyles from "./Grid.module.css";

/** The height of one suggestion in pixels, for which the grid's layout leaves room. */
export const CHOICE_HEIGHT = 15;

type Props = { suggestion: Suggested; given: number[]; tree: Tree };

/** The likeliest labels, below a patch. The grid takes a click on one by its `data-label`. */
export function Choices({ suggestion, given, tree }: Props) {
  const { choices, suggested, is_unknown } = suggestion;
  const ancestor = ancestorIn(suggestion);
  function row({ label_id, confidence }: Schemas["Choice"], key?: string, prefix = "") {
    const isGiven = given.includes(label_id);
    const isSuggested = !isGiven && label_id === suggested.label_id && !is_unknown;
    const name = tree.name(label_id);
    return (
      <div
        key={key}
        className={cx(
          gridStyles.choice,
          isGiven && gridStyles.given,
          isSuggested && gridStyles.suggested,
          !!prefix && gridStyles.ancestor,
        )}
        style={{ height: CHOICE_HEIGHT }}
        title={prefix ? `Unsure which, but ${percent(confidence)} sure of some ${name}` : name}
        data-label={label_id}
      >
        <kbd>{key}</kbd>
        <span className={cx(ui.clipped, ui.spacer)}>
          {prefix}
          {tree.shortName(label_id)}
        </span>
        <span className={gridStyles.share}>{percent(confidence)}</span>
      </div>
    );
  }
  return (
    <>
      {ancestor && row(ancestor, ANCESTOR_KEY, "↑ ")}
      {choices.slice(0, CHOICE_KEYS.length).map((choice, at) => row(choice, CHOICE_KEYS[at]))}
    </>
  );
}
