import type { Job } from "../../lib/api/client";
import { can } from "../../lib/api/session";
import { date } from "../../lib/ui/format";
import { cx, ui } from "../../lib/ui/styles";
import { DeleteJob } from "./DeleteJob";
import styles from "./JobPage.module.css";

export function JobHeading({ job, title }: { job: Job; title: string }) {
  return (
    <div className={ui.row}>
      <h1>{title}</h1>
      <p className={cx(ui.muted, ui.spacer, styles.since)}>
        Job {job.id}, started on {date(job.created_at)}
      </p>
      {can("admin") && <DeleteJob job={job} />}
    </div>
  );
}
