import { useState } from "react";
import { PALETTE, useColours } from "../colours";
import type { Label } from "../tree";
import styles from "./LabelDetails.module.css";

/** Lets the user choose a label's colour. The form's field is empty while the app chooses it. */
export function ColourField({ label }: { label: Label }) {
  const [chosen, choose] = useState(label.colour && `#${label.colour}`);
  const colourOf = useColours();
  return (
    <fieldset className={styles.colours}>
      <legend>Colour</legend>
      <input type="hidden" name="colour" value={chosen?.slice(1) ?? ""} />
      {PALETTE.map((colour) => (
        <button
          type="button"
          key={colour}
          className={styles.swatch}
          aria-label={`Colour ${colour}`}
          aria-pressed={colour === chosen}
          style={{ background: colour }}
          onClick={() => choose(colour)}
        />
      ))}
      <input
        type="color"
        aria-label="Another colour"
        title="Another colour"
        value={chosen ?? colourOf(label.id)}
        onChange={({ target }) => choose(target.value)}
      />
      <button type="button" aria-pressed={!chosen} onClick={() => choose(null)}>
        Automatic
      </button>
    </fieldset>
  );
}
