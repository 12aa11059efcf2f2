import type { ReactNode } from "react";
import { type Shortcut, ShortcutButtons, ShortcutList } from "../../../lib/ui/keys";
import { ui } from "../../../lib/ui/styles";
import { LookControl } from "./LookControl";

type Props = {
  moving: Shortcut[];
  /** The switches for what is drawn over the image. */
  layers: Shortcut[];
  /** Shown below those switches. */
  children?: ReactNode;
};

/** The buttons below an image, and the settings of its display. */
export function ViewerFooter({ moving, layers, children }: Props) {
  return (
    <footer>
      <ShortcutButtons shortcuts={moving} />
      <span className={ui.spacer} />
      <LookControl>
        <ShortcutList title="Show" shortcuts={layers} />
        {children}
      </LookControl>
    </footer>
  );
}
