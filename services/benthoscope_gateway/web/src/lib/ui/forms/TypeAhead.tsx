import { useCombobox } from "downshift";
import type { RefObject } from "react";
import { focusSurface } from "../keys";
import styles from "./TypeAhead.module.css";

export type Choice = { text: string; choose: () => void };

type Props = {
  label: string;
  typed: string;
  onType: (typed: string) => void;
  choices: Choice[];
  inputRef: RefObject<HTMLInputElement | null>;
};

/** A search field with choices. Enter takes the first, and gives the keyboard back to the page. */
export function TypeAhead({ label, typed, onType, choices, inputRef }: Props) {
  const box = useCombobox({
    items: choices,
    selectedItem: null,
    inputValue: typed,
    defaultHighlightedIndex: 0,
    itemToString: () => "",
    // Leaving the field must not choose, least of all make a label of half a word.
    stateReducer: (_, { type, changes }) =>
      type === useCombobox.stateChangeTypes.InputBlur ? { isOpen: false } : changes,
    onSelectedItemChange({ selectedItem }) {
      if (!selectedItem) return;
      selectedItem.choose();
      focusSurface();
    },
  });
  const input = box.getInputProps({
    ref: inputRef,
    "aria-label": label,
    placeholder: label,
    maxLength: 200,
    onChange: (event) => onType((event.target as HTMLInputElement).value),
    onBlur: () => onType(""),
  });
  return (
    <div className={styles.typeAhead} data-part="type-ahead">
      <input {...input} />
      <ul {...box.getMenuProps({ "aria-label": label })}>
        {box.isOpen &&
          choices.map((item, index) => (
            <li
              key={item.text}
              data-highlighted={index === box.highlightedIndex}
              {...box.getItemProps({ item, index })}
            >
              {item.text}
            </li>
          ))}
      </ul>
    </div>
  );
}
