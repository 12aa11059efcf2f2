import { useQuery } from "@tanstack/react-query";
import { nanoid } from "nanoid";
import { Link } from "react-router";
import { tallyQuery } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { number } from "../../lib/ui/format";
import { keepFocus } from "../../lib/ui/keys";
import { cx, ui } from "../../lib/ui/styles";
import { lastVolume, recordFinal } from "../../lib/undo";
import { useTree } from "../labels/queries";
import { dismissIneffective, type Outcome, useIneffective } from "./effects";
import styles from "./Ineffective.module.css";
import { disagree, isDeliberate, isMine, listOpinions, othersOpinionsOn } from "./opinions";
import { postVerdicts } from "./verdicts";

/** Links to the volume's disputes, if it has any. */
export function DisputesLink({ volumeId }: { volumeId: number }) {
  const disputed = useQuery(tallyQuery(volumeId)).data?.disputed;
  if (!disputed) return null;
  return (
    <Link className={cx(styles.disputesLink, ui.warning)} to={`/volumes/${volumeId}/disputes`}>
      {number(disputed)} disputed
    </Link>
  );
}

function whatHappened({ status, opinions }: Outcome): string {
  if (status === "disputed") return "The region is disputed, and is left out of the exports.";
  if (status === "merged") return "The region has been merged into another.";
  if (opinions.some((each) => !isMine(each) && each.overrules && each.counts)) {
    return "An admin has settled this region.";
  }
  const mine = opinions.find(isMine);
  if (mine?.decision === "accept" && status === "accepted") return "A finer label counts instead.";
  return `The region is still ${status}.`;
}

/** Says which of her answers did not take effect, and who disagrees. */
export function IneffectiveAnswers() {
  const { outcomes } = useIneffective();
  const latest = outcomes.at(-1);
  return latest ? <Explanation {...{ outcomes, latest }} /> : null;
}

function Explanation({ outcomes, latest }: { outcomes: Outcome[]; latest: Outcome }) {
  const tree = useTree();
  const mine = latest.opinions.find(isMine);
  const mayInsist = can("admin") && latest.status === "accepted" && !!mine?.label_ids.length;
  function insist() {
    const { region_id } = latest;
    const answer = { decision: "accept", label_ids: mine?.label_ids, overrule: true } as const;
    postVerdicts({ batch: { verdicts: [{ key: nanoid(), region_id, ...answer }] } });
    recordFinal(lastVolume(), "“Overrule”", "Give the annotation another label instead.");
  }
  const standing = othersOpinionsOn(latest).filter((each) => each.counts && isDeliberate(each));
  const against = standing.filter((each) => mine && disagree(each, mine, tree));
  const others = against.length ? against : standing;
  return (
    <div className={cx(ui.banner, ui.warning, styles.ineffective)} role="alert">
      <span className={ui.spacer}>
        {outcomes.length > 1
          ? `⚠ ${number(outcomes.length)} of your answers did not take effect. The latest: `
          : "⚠ Your answer did not take effect. "}
        {whatHappened(latest)} {others.length > 0 && `${listOpinions(others, tree)}.`}
      </span>
      {mayInsist && (
        <button type="button" onClick={insist} {...keepFocus}>
          Overrule
        </button>
      )}
      <button type="button" onClick={dismissIneffective} {...keepFocus}>
        Dismiss
      </button>
    </div>
  );
}
