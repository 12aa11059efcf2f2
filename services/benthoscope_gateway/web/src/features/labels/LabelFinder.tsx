import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { type Choice, TypeAhead } from "../../lib/ui/forms/TypeAhead";
import { useShortcuts } from "../../lib/ui/keys";
import { notify } from "../../lib/ui/notices";
import { cx, ui } from "../../lib/ui/styles";
import labelPanelStyles from "./LabelPanel.module.css";
import { useLimit } from "./levels";
import { createLabel } from "./queries";
import { folded, type Tree } from "./tree";

const MATCHES = 8;

type Props = {
  hotkey: string;
  prompt: string;
  tree: Tree;
  /** Only labels below this one are found, and a new one is made there. */
  below?: number;
  onPick: (labelId: number) => void;
  /** Takes over the making of a label. */
  onMake?: (name: string) => void;
};

/** Finds a label by any of its names, or makes it. A finer one leads to its label at the level. */
export function LabelFinder({ hotkey, prompt, tree, below, onPick, onMake }: Props) {
  const [typed, setTyped] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const isLimited = useLimit() !== null;
  const create = useMutation({
    mutationFn: (name: string) => createLabel({ name, parent_id: below }),
    onSuccess: ({ id }) => onPick(id),
  });
  useShortcuts([{ keys: [hotkey], run: () => input.current?.focus() }]);

  const matches = tree
    .search(typed)
    .filter(({ label }) => label.kind !== "tag")
    .filter(({ label }) => !below || (label.id !== below && tree.covers(below, label.id)))
    .slice(0, MATCHES);
  const choices = matches.flatMap(({ label, name }): Choice[] => {
    const meant = tree.get(label.at_level_id);
    if (!meant) return [];
    const text = meant.name === name ? name : `${name} → ${meant.name}`;
    return [{ text, choose: () => onPick(meant.id) }];
  });
  if (tree.find(typed)?.kind === "tag") {
    const choose = () =>
      notify(`${typed.trim()} is a tag. Give it to an annotation under “Tags and note”.`);
    choices.unshift({ text: `“${typed.trim()}” is a tag, and not a label`, choose });
  } else if (
    folded(typed) &&
    !isLimited &&
    !matches.some(({ name }) => folded(name) === folded(typed))
  ) {
    const choose = () => (onMake ? onMake(typed.trim()) : create.mutate(typed));
    choices.push({ text: `Make label “${typed.trim()}”`, choose });
  }
  return (
    <div className={cx(ui.row, labelPanelStyles.row)}>
      <kbd>{hotkey}</kbd>
      <TypeAhead
        label={prompt}
        typed={typed}
        onType={setTyped}
        choices={choices}
        inputRef={input}
      />
    </div>
  );
}
