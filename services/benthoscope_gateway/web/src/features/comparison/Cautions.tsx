import { Link } from "react-router";
import { counted } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./FiguresPage.module.css";
import { type Comparison, isOfAnimals } from "./queries";

/** What could make the groups differ for another reason than the seabed, and where to mend it. */
export function Cautions({ comparison }: { comparison: Comparison }) {
  const { warnings, volumes } = comparison;
  const heldBack = isOfAnimals(comparison) ? volumes.filter(({ no_density }) => no_density) : [];
  if (!warnings.length) return null;
  return (
    <details className={cx(ui.card, styles.cautions)} open>
      <summary className={ui.warning}>⚠ {counted(warnings.length, "warning")}</summary>
      <ul aria-label="Warnings">
        {warnings.map(({ text }) => (
          <li key={text}>{text}</li>
        ))}
      </ul>
      {heldBack.length > 0 && (
        <p>
          See what is missing in
          {heldBack.map(({ id, name }) => (
            <Link key={id} to={`/volumes/${id}/numbers`}>
              {name}
            </Link>
          ))}
        </p>
      )}
    </details>
  );
}
