import type { InputHTMLAttributes } from "react";

type Props = Omit<InputHTMLAttributes<HTMLInputElement>, "onChange" | "value"> & {
  label: string;
  unit?: string;
  value: string | number | null | undefined;
  onCommit: (text: string) => void;
};

/** An input whose text is passed on when she leaves it or presses Enter, if it has changed. */
export function Field({ label, unit, value, onCommit, ...input }: Props) {
  const shown = String(value ?? "");
  function commit(field: HTMLInputElement) {
    if (field.value.trim() !== shown && field.reportValidity()) onCommit(field.value.trim());
  }
  return (
    <label>
      {label}
      <input
        key={shown}
        defaultValue={shown}
        autoComplete="off"
        onBlur={({ currentTarget }) => commit(currentTarget)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
        {...input}
      />
      {unit}
    </label>
  );
}
