import { useRef } from "react";
import { focusSurface } from "../keys";

type Props = {
  label: string;
  value: string | number;
  /** Values with their names. */
  options: [string | number, string | number][];
  onChange: (value: string) => void;
};

/** A select that gives the keyboard back to the page after a choice with the mouse. */
export function Select({ label, value, options, onChange }: Props) {
  const byMouse = useRef(false);
  const note = (mouse: boolean) => () => {
    byMouse.current = mouse;
  };
  return (
    <label>
      {label}
      <select
        value={value}
        onPointerDown={note(true)}
        onKeyDown={note(false)}
        onChange={({ target }) => {
          if (byMouse.current) focusSurface();
          onChange(target.value);
        }}
      >
        {options.map(([option, name]) => (
          <option key={option} value={option}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}
