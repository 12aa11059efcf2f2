import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Schemas } from "../../lib/api/client";
import { folderQuery } from "../../lib/api/queries";
import { session } from "../../lib/api/session";
import { counted } from "../../lib/ui/format";
import { Pending } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import styles from "./FolderPicker.module.css";

const BUCKET = /^s3:\/\//;

/** Splits a folder's path, or s3://bucket/prefix, into its parts. */
export function partsOf(location: string): string[] {
  const parts = location.replace(BUCKET, "").split(/[\\/]/).filter(Boolean);
  return parts.length ? parts : [location];
}

const lastPart = (location: string) => partsOf(location).at(-1);

function contentOf({ image_count, video_count }: Schemas["Folder"]): string {
  const stills = counted(image_count - video_count, "image");
  if (!video_count) return stills;
  const videos = counted(video_count, "video");
  return image_count > video_count ? `${stills} and ${videos}` : videos;
}

type Props = { title: string; action: string; onPick: (path: string) => void; busy: boolean };

/** Browses the folders and bucket prefixes that the project may read. */
export function FolderPicker({ title, action, onPick, busy }: Props) {
  const [path, setPath] = useState<string | null>(null);
  const query = useQuery({ ...folderQuery(path), placeholderData: (earlier) => earlier });
  const folder = query.data;
  return (
    <div className={cx(ui.card, styles.folderPicker)}>
      <div className={ui.row}>
        <button
          type="button"
          disabled={path === null}
          onClick={() => setPath(folder?.parent ?? null)}
        >
          ↑ Up
        </button>
        <span className={cx(ui.clipped, ui.spacer)} title={path ?? undefined}>
          {path === null ? title : BUCKET.test(path) ? path : lastPart(path)}
        </span>
        {path !== null && folder && (
          <button type="button" className={ui.primary} disabled={busy} onClick={() => onPick(path)}>
            {action}
          </button>
        )}
      </div>
      {folder ? (
        <ul>
          {folder.subfolders.map((subfolder) => (
            <li key={subfolder}>
              <button type="button" className={ui.clipped} onClick={() => setPath(subfolder)}>
                ▸ {folder.path === null ? subfolder : lastPart(subfolder)}
              </button>
            </li>
          ))}
          {folder.path !== null && (
            <li className={cx(ui.muted, styles.muted)}>{contentOf(folder)} here</li>
          )}
          {folder.path === null && !folder.subfolders.length && (
            <li className={cx(ui.muted, styles.muted)}>
              {session().is_operator
                ? "The server has not been allowed to read any folder."
                : "This project has no sources. An operator can add a folder or a bucket to them."}
            </li>
          )}
        </ul>
      ) : (
        <Pending query={query} what="the folder" />
      )}
    </div>
  );
}
