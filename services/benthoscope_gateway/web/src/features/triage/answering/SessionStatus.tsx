import { Link } from "react-router";
import { number } from "../../../lib/ui/format";
import { Pending, Placeholder } from "../../../lib/ui/states";
import type { DeskView } from "./session";

type Props = { view: DeskView };

/** In place of a picture, while she holds nothing to answer. */
export function EmptyDesk({ view: { desk, open, kept, sending, error, failureReason } }: Props) {
  if (open === undefined || error || kept.length || sending.length) {
    return <Pending query={{ error, failureReason, refetch: () => desk.lease() }} what="more" />;
  }
  return (
    <Placeholder title={open ? "Others are still at work" : "No item is open any more"}>
      {open > 0 && <p>If one of the open items needs your answer, it appears here.</p>}
      <Link className={open ? "button" : "button primary"} to="..">
        See the progress
      </Link>
    </Placeholder>
  );
}

export function DeskStatus({ view: { stored, open, failureReason } }: Props) {
  return (
    <section>
      <h2>Progress</h2>
      <dl>
        <dt>Your answers in this sitting</dt>
        <dd data-stored>{number(stored)}</dd>
        <dt>Open, for everyone</dt>
        <dd>{open === undefined ? "…" : number(open)}</dd>
      </dl>
      {failureReason && (
        <p className="warning" role="alert">
          ⚠ {failureReason.message}. Keep this tab open: it tries again.
        </p>
      )}
    </section>
  );
}
