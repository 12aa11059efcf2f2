import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { folderQuery } from "../api/queries";
import { counted } from "../ui/format";
import { Pending } from "../ui/states";

const lastPart = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;

type Props = { title: string; action: string; onPick: (path: string) => void; busy: boolean };

/** Browses the folders that the server may read. */
export function FolderPicker({ title, action, onPick, busy }: Props) {
  const [path, setPath] = useState<string | null>(null);
  const query = useQuery({ ...folderQuery(path), placeholderData: (earlier) => earlier });
  const folder = query.data;
  return (
    <div className="folder-picker">
      <div className="row">
        <button
          type="button"
          disabled={path === null}
          onClick={() => setPath(folder?.parent ?? null)}
        >
          ↑ Up
        </button>
        <span className="clipped spacer" title={path ?? undefined}>
          {path === null ? title : lastPart(path)}
        </span>
        {path !== null && folder && (
          <button type="button" className="primary" disabled={busy} onClick={() => onPick(path)}>
            {action}
          </button>
        )}
      </div>
      {folder ? (
        <ul>
          {folder.subfolders.map((subfolder) => (
            <li key={subfolder}>
              <button type="button" className="clipped" onClick={() => setPath(subfolder)}>
                ▸ {folder.path === null ? subfolder : lastPart(subfolder)}
              </button>
            </li>
          ))}
          {folder.path !== null && (
            <li className="muted">{counted(folder.image_count, "image")} here</li>
          )}
          {folder.path === null && !folder.subfolders.length && (
            <li className="muted">The server has not been allowed to read any folder.</li>
          )}
        </ul>
      ) : (
        <Pending query={query} what="the folder" />
      )}
    </div>
  );
}
