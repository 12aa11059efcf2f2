import { useRef } from "react";
import { Link, useNavigate } from "react-router";
import { api, body } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { saved } from "../../lib/outbox";
import { DialogButton } from "../../lib/ui/dialogs/DialogButton";
import { counted, date, number } from "../../lib/ui/format";
import { type Fields, Form } from "../../lib/ui/forms/Form";
import { cx, ui } from "../../lib/ui/styles";
import { type Audit, auditPath, unitNoun } from "./audits/queries";
import { Precision, type PrecisionProps } from "./Precision";

const SIZE = 30;

const sizeField = (
  <label className={ui.row}>
    Sample size
    <input name="size" type="number" min={1} defaultValue={SIZE} required />
  </label>
);

async function draw(volume_id: number, size: number) {
  await saved();
  return body(
    api.POST("/api/v1/volumes/{volume_id}/audits", {
      params: { path: { volume_id } },
      body: { size },
    }),
  );
}

export function AuditCard({ volumeId, ...rest }: PrecisionProps & { volumeId: number }) {
  const { audit, frames } = rest.summary;
  const navigate = useNavigate();
  // A second click, during the request or before the page has changed, leads to the same audit.
  const drawing = useRef<Promise<Audit>>(undefined);
  async function start(field: Fields) {
    drawing.current ??= draw(volumeId, Number(field("size")));
    try {
      navigate(auditPath(await drawing.current));
    } catch (error) {
      drawing.current = undefined;
      throw error;
    }
  }
  // Until overlap is known, she might search frames that will not be counted.
  const mayStart = can("annotator") && frames.counted > 0 && !frames.unmeasured;

  if (!audit) {
    return (
      <section className={cx(ui.card, ui.stack)} aria-label="Audit">
        <h2>Audit</h2>
        <p>
          To turn found counts into totals, mark every animal in a random sample of images, or of
          tiles if they are large. Starting freezes the found counts, so it is best done after your
          review.{frames.unmeasured > 0 && " It can start once overlap has been checked."}
        </p>
        {mayStart && (
          <Form send={start}>
            {sizeField}
            <button type="submit" className={ui.primary}>
              Start the audit
            </button>
          </Form>
        )}
      </section>
    );
  }
  const isOpen = audit.done < audit.size;
  return (
    <section className={cx(ui.card, ui.stack)} aria-label="Audit">
      <div className={ui.row}>
        <h2 className={ui.spacer}>Audit</h2>
        {mayStart && (
          <DialogButton
            text="Start anew"
            title="Start a new audit?"
            action="Start a new audit"
            danger
            send={start}
          >
            <p>
              The found counts are frozen as they are now, and a new sample is drawn. Your marks in{" "}
              {counted(audit.done, unitNoun(audit))} will no longer count.
            </p>
            <p>For a narrower interval, enlarge the present sample instead.</p>
            {sizeField}
          </DialogButton>
        )}
        {can("annotator") && (
          <Link className={isOpen ? cx(ui.button, ui.primary) : ui.button} to={auditPath(audit)}>
            {isOpen ? "Go on with the audit" : "See the marks"}
          </Link>
        )}
      </div>
      <p>
        {number(audit.done)} of {counted(audit.size, unitNoun(audit))} done, drawn from{" "}
        {number(audit.units)}.{" "}
        <span className={ui.muted}>The found counts were frozen on {date(audit.created_at)}.</span>
      </p>
      {isOpen && <progress aria-label="Audited" max={audit.size} value={audit.done} />}
      <Precision audit={audit} {...rest} />
    </section>
  );
}
