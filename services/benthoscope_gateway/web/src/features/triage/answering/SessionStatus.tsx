import { Link } from "react-router";
import { number } from "../../../lib/ui/format";
import { Pending, Placeholder } from "../../../lib/ui/states";
import { cx, ui } from "../../../lib/ui/styles";
import type { SessionView } from "./session";

type Props = { view: SessionView };

/** Says why there is no picture, while the user has no item to answer. */
export function NothingToAnswer({ view: { session, open, unsent, error, failureReason } }: Props) {
  if (open === undefined || error || unsent.length) {
    return <Pending query={{ error, failureReason, refetch: () => session.lease() }} what="more" />;
  }
  return (
    <Placeholder title={open ? "Others are still at work" : "No item is open any more"}>
      {open > 0 && <p>If one of the open items needs your answer, it appears here.</p>}
      <Link className={open ? ui.button : cx(ui.button, ui.primary)} to="..">
        See the progress
      </Link>
    </Placeholder>
  );
}

export function SessionStatus({ view: { stored, open, failureReason } }: Props) {
  return (
    <section>
      <h2>Progress</h2>
      <dl>
        <dt>Your answers in this sitting</dt>
        <dd data-stored>{number(stored.length)}</dd>
        <dt>Open, for everyone</dt>
        <dd>{open === undefined ? "…" : number(open)}</dd>
      </dl>
      {failureReason && (
        <p className={ui.warning} role="alert">
          ⚠ {failureReason.message}. Trying again.
        </p>
      )}
    </section>
  );
}
