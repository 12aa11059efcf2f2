import { api, body, type Schemas } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { counted, number } from "../../lib/ui/format";
import { Form } from "../../lib/ui/forms/Form";
import { cx, ui } from "../../lib/ui/styles";
import type { Preview } from "./queries";

type Coverage = Schemas["Coverage"];
type Props = { preview: Preview; onChanged: () => void };

function shortfall(own: Coverage): string {
  const reasons = [
    [own.outside, "outside the log"],
    [own.in_gaps, "in its gaps"],
    [own.without_zone, "waiting for a time zone"],
    [own.without_time, "without a time"],
  ] as const;
  return reasons
    .filter(([count]) => count)
    .map(([count, reason]) => `${number(count)} ${reason}`)
    .join(", ");
}

/** Says how many images of each video or folder the log covers, and why not the others. */
export function CoverageTable({ preview, onChanged }: Props) {
  if (!preview.coverage.length) return null;
  return (
    <ul className={cx(ui.card, ui.rows)} aria-label="Covered images">
      {preview.coverage.map((own) => (
        <li key={own.name}>
          <div className={ui.row}>
            <strong className={cx(ui.spacer, ui.clipped)}>{own.name || "Images"}</strong>
            <span className={own.covered < own.images ? ui.warning : undefined}>
              {number(own.covered)} of {counted(own.images, "image")}
            </span>
          </div>
          <p className={ui.muted}>
            {[own.first_time && `${own.first_time} to ${own.last_time}`, shortfall(own)]
              .filter(Boolean)
              .join("; ")}
          </p>
          {own.video_id && (
            <details open={own.without_time === own.images}>
              <summary>State when this video began</summary>
              <StartForm videoId={own.video_id} {...{ preview, onChanged }} />
            </details>
          )}
        </li>
      ))}
    </ul>
  );
}

function StartForm({ videoId, preview, onChanged }: Props & { videoId: number }) {
  async function send(start: string) {
    const params = { path: { video_id: videoId } };
    const stated = { start: start.trim().replace(/ ?UTC$/i, "Z") };
    await body(api.PUT("/api/v1/videos/{video_id}/start", { params, body: stated }));
    void queryClient.invalidateQueries();
    onChanged();
  }
  return (
    <Form send={(field) => send(field("start"))}>
      <input
        className={ui.spacer}
        name="start"
        aria-label="The video’s start"
        placeholder="2026-01-05 09:00:00"
        pattern=" *\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*"
        title="Like 2026-01-05 09:00:00, with or without a zone such as +10:00"
        defaultValue={preview.video_start ?? ""}
        required
      />
      <button type="submit">Give its frames their times</button>
    </Form>
  );
}
