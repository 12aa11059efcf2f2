import type { Schemas } from "../../lib/api/client";
import { saveFile } from "../../lib/ui/saveFile";
import { ui } from "../../lib/ui/styles";
import styles from "./Plot.module.css";

/** A figure exactly as the report has it. As an image, its SVG can run nothing. */
export function Plot({ figure: { name, title, caption, svg } }: { figure: Schemas["Figure"] }) {
  const save = () => saveFile(new Blob([svg], { type: "image/svg+xml" }), `${name}.svg`);
  return (
    <figure className={styles.plot}>
      <img src={`data:image/svg+xml,${encodeURIComponent(svg)}`} alt={title} />
      <figcaption className={ui.stack}>
        <strong>{title}</strong>
        <p className={ui.muted}>{caption}</p>
        <button type="button" aria-label={`Download ${title} as SVG`} onClick={save}>
          Download as SVG
        </button>
      </figcaption>
    </figure>
  );
}
