/** The classes that many components share, and a helper that joins class names. */

// biome-ignore-all assist/source/organizeImports: Of two equal rules, the later one wins.
import controls from "./controls.module.css";
import layout from "./layout.module.css";
import text from "./text.module.css";
import cards from "./cards.module.css";
import forms from "./forms.module.css";
import tables from "./tables.module.css";
import workbench from "./workbench.module.css";

export const ui: CSSModuleClasses = {
  ...cards,
  ...controls,
  ...forms,
  ...layout,
  ...tables,
  ...text,
  ...workbench,
};

/** Joins class names, and leaves out those whose condition is false. */
export const cx = (...names: (string | false | undefined)[]) => names.filter(Boolean).join(" ");
