import { useMutation, useQuery } from "@tanstack/react-query";
import { Link, useSearchParams } from "react-router";
import { api, body, sending } from "../../lib/api/client";
import { queryClient, readAnew } from "../../lib/api/queries";
import { can } from "../../lib/api/session";
import { useWorkspace } from "../../lib/api/workspace";
import { DeleteButton } from "../../lib/ui/dialogs/DeleteButton";
import { FileButton } from "../../lib/ui/forms/FileButton";
import { Notes } from "../../lib/ui/Notes";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { LogEditor } from "./LogEditor";
import { inLog, type Log, logsQuery } from "./queries";

/** Lists a volume's navigation logs, or shows the one that the address names. */
export function NavigationPage() {
  const { volumeId } = useWorkspace();
  const [search, setSearch] = useSearchParams();
  const query = useQuery(logsQuery(volumeId));
  const upload = useMutation({
    async mutationFn(file: File) {
      const params = { path: { volume_id: volumeId }, query: { name: file.name.slice(0, 150) } };
      const log = await body(
        api.POST("/api/v1/volumes/{volume_id}/navigation-logs", { params, ...sending(file) }),
      );
      await readAnew(logsQuery(volumeId).queryKey);
      setSearch({ log: String(log.id) });
    },
    meta: { showsError: true },
  });
  const logs = query.data;
  if (!logs) return <Pending query={query} what="the navigation logs" />;
  const open = logs.find(({ id }) => String(id) === search.get("log"));
  if (open && can("admin")) return <LogEditor key={open.id} log={open} />;
  return (
    <main className={ui.page}>
      <div className={ui.row}>
        <h1 className={ui.spacer}>Navigation</h1>
        {can("admin") && (
          <FileButton disabled={upload.isPending} onFile={upload.mutate}>
            {upload.isPending ? "Uploading…" : "Add a log"}
          </FileButton>
        )}
      </div>
      <p className={ui.muted}>
        A log gives each image its position, depth and height by the time at which it was taken. It
        can be a CSV table, a workbook or a GPX file. You see what was understood before any image
        is changed.{!can("admin") && " An admin of this project can add one."}
      </p>
      <Notes error={upload.error} />
      {logs.length > 0 && (
        <ul className={cx(ui.card, ui.rows)} aria-label="Navigation logs">
          {logs.map((log) => (
            <LogRow key={log.id} log={log} />
          ))}
        </ul>
      )}
      {logs.some(({ is_applied }) => is_applied) && (
        <p>
          <Link to="../segments">See the lengths and the densities along the path</Link>
        </p>
      )}
    </main>
  );
}

function LogRow({ log }: { log: Log }) {
  async function remove() {
    const params = { path: inLog(log) };
    await body(api.DELETE("/api/v1/volumes/{volume_id}/navigation-logs/{log_id}", { params }));
    await queryClient.invalidateQueries();
  }
  return (
    <li className={ui.row}>
      <strong className={cx(ui.spacer, ui.clipped)}>{log.name}</strong>
      <span className={log.is_applied ? ui.tag : ui.warning}>
        {log.is_applied ? "Applied" : "Not applied yet"}
      </span>
      {can("admin") && (
        <>
          <Link className={ui.button} to={`?log=${log.id}`}>
            {log.is_applied ? "Check or correct" : "Check and apply"}
          </Link>
          <DeleteButton
            text="Remove"
            title={`Remove ${log.name}?`}
            action="Remove the log"
            preview={async () => ({ obstacle: null })}
            remove={remove}
          >
            {() => <p>The images get back the values that they had from elsewhere.</p>}
          </DeleteButton>
        </>
      )}
    </li>
  );
}
