/** The tools that the mouse can hold, and their bar. */

import { can } from "../../../../lib/api/session";
import { keepFocus, type Shortcut } from "../../../../lib/ui/keys";
import styles from "./tools.module.css";

const PANS = "Shift with a drag moves the image.";
const FINISH = "Enter or a double click finishes it.";

/** Each icon is a path in a square of 16. */
export const TOOLS = {
  select: { key: "V", name: "Select", icon: "M4 2v11l3-3 2 4 2-1-2-4h4z", hint: "" },
  point: {
    key: "Shift+P",
    name: "Point",
    icon: "M8 1v3M8 12v3M1 8h3M12 8h3M8 7a1 1 0 1 0 .01 0",
    hint: "Click the animal.",
  },
  circle: {
    key: "Shift+C",
    name: "Circle",
    icon: "M8 2a6 6 0 1 0 .01 0",
    hint: `Drag outward from the animal’s centre. ${PANS}`,
  },
  rectangle: {
    key: "Shift+R",
    name: "Box",
    icon: "M2 3h12v10H2z",
    hint: `Drag from one corner to the opposite one. ${PANS}`,
  },
  line: {
    key: "Shift+L",
    name: "Line",
    icon: "M2 13l4-7 4 4 4-7",
    hint: `Click along the animal. ${FINISH}`,
  },
  polygon: {
    key: "Shift+G",
    name: "Polygon",
    icon: "M7 2l7 3-2 9-8-1-2-6z",
    hint: `Click each corner. ${FINISH}`,
  },
  outline: {
    key: "O",
    name: "Outline",
    icon: "M2 14l7-7M11 1v2M11 7v2M7 5h2M13 5h2M13.5 2.5l-1 1M8.5 2.5l1 1M13.5 7.5l-1-1",
    hint: `Click an animal, or drag a box around it. ${PANS}`,
  },
  length: {
    key: "B",
    name: "Length",
    icon: "M2 5v6M14 5v6M2 8h12",
    hint: "Click both ends of the selected animal, or drag along it.",
  },
  lasers: {
    key: "M",
    name: "Laser dots",
    icon: "M4 6.5a1.5 1.5 0 1 0 .01 0M12 6.5a1.5 1.5 0 1 0 .01 0",
    hint: "Click the two laser dots that are farthest apart.",
  },
  zones: {
    key: "D",
    name: "Exclude zones",
    icon: "M2 3h12v10H2zM2 9l6-6M5 13l9-9M11 13l3-3",
    hint: `Drag over what is to be excluded in all images. ${PANS}`,
  },
};

export type Tool = keyof typeof TOOLS;

export const SHAPE_TOOLS: Tool[] = ["point", "circle", "rectangle", "line", "polygon", "outline"];

const shownKey = (tool: Tool) => TOOLS[tool].key.replace("Shift+", "⇧");

type Choice = { offered: Tool[]; tool: Tool; choose: (tool: Tool) => void };

/** A tool's key takes it up, and puts it down again. */
export const toolShortcuts = ({ offered, tool, choose }: Choice): Shortcut[] =>
  offered.map((each) => ({
    keys: [TOOLS[each].key],
    edits: true,
    run: () => choose(each === tool ? "select" : each),
  }));

export function ToolBar({ offered, tool, choose }: Choice) {
  if (!can("annotator")) return null;
  return (
    <div className={styles.toolBar} role="toolbar" aria-label="Tools">
      {offered.map((each) => (
        <button
          type="button"
          key={each}
          aria-label={TOOLS[each].name}
          aria-keyshortcuts={TOOLS[each].key}
          aria-pressed={each === tool}
          onClick={() => choose(each === tool ? "select" : each)}
          {...keepFocus}
        >
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path d={TOOLS[each].icon} />
          </svg>
          {TOOLS[each].name}
          <kbd>{shownKey(each)}</kbd>
        </button>
      ))}
    </div>
  );
}

/** Says over the image what the tool waits for. */
export function ToolHint({ text }: { text: string }) {
  return (
    <output className={styles.hint} aria-label="Tool" hidden={!text}>
      {text}
    </output>
  );
}
