import type { ReactNode } from "react";
import { date } from "../../lib/ui/format";
import { ui } from "../../lib/ui/styles";
import { useTree } from "../labels/queries";
import { describe, isDeliberate, isMine, nameOf, type Opinion, othersOpinionsOn } from "./opinions";
import type { Region } from "./regions";
import styles from "./WhoSaidWhat.module.css";

type Props = {
  region: Region;
  /** A control at the end of each row. */
  action?: (answer: Pick<Opinion, "decision" | "label_ids">) => ReactNode;
};

function standingOf(opinion?: Opinion): string {
  if (!opinion || !isDeliberate(opinion)) return "";
  if (!opinion.counts) return "overruled";
  return opinion.overrules ? "an admin’s ruling" : "";
}

/** Lists everyone's answer on a region. The user's own may be one that is not saved yet. */
export function WhoSaidWhat({ region, action }: Props) {
  const tree = useTree();
  const mine = region.opinions.find(isMine);
  const rows = [
    ...othersOpinionsOn(region).map((each) => ({ name: nameOf(each), said: each, stored: each })),
    ...(region.own ? [{ name: "You", said: region.own, stored: mine }] : []),
  ];
  if (!rows.length) return null;
  return (
    <section className={styles.opinions} data-part="opinions" aria-label="Who said what">
      {region.status === "disputed" && (
        <p className={ui.warning} data-part="warning">
          This region is disputed, and is left out of the exports.
        </p>
      )}
      <ul>
        {rows.map(({ name, said, stored }) => (
          <li key={stored?.agent_id ?? 0} title={stored && date(stored.created_at)}>
            <span className={ui.spacer}>
              <strong>{name}:</strong> {describe(said, tree)}
              {standingOf(stored) && <span className={ui.muted}> ({standingOf(stored)})</span>}
            </span>
            {isDeliberate(said) && action?.(said)}
          </li>
        ))}
      </ul>
    </section>
  );
}
