/** Uploads go on while she looks at other pages. */

import pLimit from "p-limit";
import type { FileWithPath } from "react-dropzone";
import { create } from "zustand";
import { api, body, type Schemas, sending } from "../../lib/api/client";
import { isActive, queryClient } from "../../lib/api/queries";
import { useFrameInterval } from "./FrameInterval";

type NamedFile = { name: string; file: File };
export type Dropped = { folder?: string; files: NamedFile[] };
/** The files to send, under the names that the server has chosen. */
export type Plan = { files: NamedFile[]; ignored: number; subfolder?: string | null };

type Progress = {
  done: number;
  total: number;
  ignored: number;
  subfolder?: string | null;
  failures: NamedFile[];
  known: { filename: string; reason: string }[];
  notes: string[];
};

const NOTHING: Progress = { done: 0, total: 0, ignored: 0, failures: [], known: [], notes: [] };
const MAX_REASON = 900;
const inTurn = pLimit(3);

/** Holds the progress of this tab's uploads, by volume id. */
export const useUploads = create<Record<number, Progress | undefined>>(() => ({}));

/** Returns whether images are still coming into a volume, from this tab or through its task. */
export function isFilling({ task }: Schemas["Volume"], uploads?: Progress): boolean {
  if (uploads && uploads.done < uploads.total) return true;
  return isActive(task) && task?.phase !== "measure";
}

addEventListener("beforeunload", (event) => {
  if (inTurn.activeCount) event.preventDefault();
});

/** Names are relative to the dropped folder, as they would be if the server had read it. */
export function nameDropped(files: readonly FileWithPath[]): Dropped {
  const paths = files.map((file) => (file.path ?? file.name).replace(/^\.?\//, "").split("/"));
  const top = paths[0]?.[0];
  const folder = paths.every((path) => path.length > 1 && path[0] === top) ? top : undefined;
  const nameAt = (index: number) => paths[index]?.slice(folder ? 1 : 0).join("/") ?? "";
  return { folder, files: files.map((file, index) => ({ file, name: nameAt(index) })) };
}

/** Tells the server of the files. It lists each as missing until it has arrived. */
export async function planUploads(volume_id: number, { folder, files }: Dropped): Promise<Plan> {
  const plan = await body(
    api.POST("/api/v1/volumes/{volume_id}/uploads", {
      params: { path: { volume_id } },
      body: {
        folder,
        frame_interval_s: useFrameInterval.getState(),
        files: files.map(({ name, file }) => ({
          name,
          size_bytes: file.size,
          modified_ms: Math.floor(file.lastModified),
        })),
      },
    }),
  );
  const byName = new Map(files.map(({ name, file }) => [name, file]));
  return {
    files: plan.files.flatMap(({ name, filename }) => {
      const file = byName.get(name);
      return file ? [{ name: filename, file }] : [];
    }),
    ignored: plan.ignored_count,
    subfolder: plan.subfolder,
  };
}

export async function upload(
  volume_id: number,
  { files, ignored, subfolder }: Plan,
): Promise<void> {
  function update(change: (progress: Progress) => Partial<Progress>) {
    const progress = useUploads.getState()[volume_id] ?? NOTHING;
    useUploads.setState({ [volume_id]: { ...progress, ...change(progress) } });
  }
  const query = { frame_interval_s: useFrameInterval.getState() ?? undefined, rename: true };
  const names = new Set(files.map(({ name }) => name));
  update((before) => ({
    ...(before.done < before.total ? {} : NOTHING),
    total: (before.done < before.total ? before.total : 0) + files.length,
    ignored,
    subfolder,
    failures: before.failures.filter(({ name }) => !names.has(name)),
  }));
  await inTurn.map(files, async ({ name: filename, file }) => {
    try {
      const reply = await body(
        api.PUT("/api/v1/volumes/{volume_id}/files/{filename}", {
          params: { path: { volume_id, filename }, query },
          ...sending(file),
        }),
      );
      if (reply.was_known || reply.skipped?.kind === "deleted") {
        const reason = reply.skipped?.reason ?? "the volume has it already";
        update(({ known }) => ({ known: [...known, { filename, reason }] }));
      }
      if (reply.notes.length) update(({ notes }) => ({ notes: [...notes, ...reply.notes] }));
    } catch (error) {
      await reportFailure(volume_id, filename, (error as Error).message);
      update(({ failures }) => ({ failures: [...failures, { name: filename, file }] }));
    }
    update(({ done }) => ({ done: done + 1 }));
  });
  await queryClient.invalidateQueries({ queryKey: ["volumes"] });
}

async function reportFailure(volume_id: number, filename: string, message: string): Promise<void> {
  const reason = message.replace(/\s+/g, " ").slice(0, MAX_REASON);
  // If the server cannot be told why, it still lists the file as not uploaded.
  await api
    .POST("/api/v1/volumes/{volume_id}/uploads/failures", {
      params: { path: { volume_id } },
      body: { filename, reason },
    })
    .catch(() => undefined);
}
