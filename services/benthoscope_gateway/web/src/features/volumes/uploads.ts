/** Uploads go on while she looks at other pages. */

import pLimit from "p-limit";
import type { FileWithPath } from "react-dropzone";
import { create } from "zustand";
import { api, body, sending } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { notify } from "../../lib/ui/notices";
import { useFrameInterval } from "./FrameInterval";
import { forgetUploads, rememberUploads } from "./unfinishedUploads";

export type NamedFile = { name: string; file: File };
type Progress = { done: number; total: number; passedOver: number; failures: NamedFile[] };

const IMAGE = /\.(jpe?g|png|tiff?|webp|bmp)$/i;
const VIDEO = /\.(mp4|m4v|mov|mkv|webm|avi|mpe?g|mts|mxf)$/i;
const NOT_FINISHED = "The upload has not finished";
const inTurn = pLimit(3);

/** Holds the progress of this tab's uploads, by volume id. */
export const useUploads = create<Record<number, Progress | undefined>>(() => ({}));

addEventListener("beforeunload", (event) => {
  if (inTurn.activeCount) event.preventDefault();
});

export type Dropped = { folder?: string; images: NamedFile[]; passedOver: number };

/** Names are relative to the dropped folder, as they would be if the server had read it. */
export function sortDropped(files: readonly FileWithPath[]): Dropped {
  const paths = files.map((file) => (file.path ?? file.name).replace(/^\.?\//, "").split("/"));
  const top = paths[0]?.[0];
  const folder = paths.every((path) => path.length > 1 && path[0] === top) ? top : undefined;
  const visible = files
    .map((file, index) => ({ file, name: paths[index]?.slice(folder ? 1 : 0).join("/") ?? "" }))
    .filter(({ name }) => !/(^|\/)\./.test(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  // As in a folder that the server reads: videos among stills are taken only on request.
  const videos = useFrameInterval.getState() || !visible.some(({ name }) => IMAGE.test(name));
  const images = visible.filter(({ name }) => IMAGE.test(name) || (videos && VIDEO.test(name)));
  return { folder, images, passedOver: files.length - images.length };
}

export async function upload(volume_id: number, { images, passedOver }: Dropped): Promise<void> {
  function update(change: (progress: Progress) => Partial<Progress>) {
    const progress = useUploads.getState()[volume_id] ?? {
      done: 0,
      total: 0,
      passedOver,
      failures: [],
    };
    useUploads.setState({ [volume_id]: { ...progress, ...change(progress) } });
  }
  const frame_interval_s = useFrameInterval.getState() ?? undefined;
  const names = new Set(images.map(({ name }) => name));
  update(({ total, failures }) => ({
    total: total + images.length,
    passedOver,
    failures: failures.filter(({ name }) => !names.has(name)),
  }));
  const unfinished = (filename: string, reason: string) => ({
    volumeId: volume_id,
    filename,
    reason,
  });
  // The upload matters more than its record, so it goes on if the browser's storage fails.
  const warn = () => notify("This browser cannot remember which files are still to be uploaded");
  await rememberUploads(images.map(({ name }) => unfinished(name, NOT_FINISHED))).catch(warn);
  await inTurn.map(images, async ({ name, file }) => {
    try {
      await body(
        api.PUT("/api/v1/volumes/{volume_id}/files/{filename}", {
          params: { path: { volume_id, filename: name }, query: { frame_interval_s } },
          ...sending(file),
        }),
      );
      await forgetUploads(volume_id, name).catch(warn);
    } catch (error) {
      await rememberUploads([unfinished(name, (error as Error).message)]).catch(warn);
      update(({ failures }) => ({ failures: [...failures, { name, file }] }));
    }
    update(({ done }) => ({ done: done + 1 }));
  });
  await queryClient.invalidateQueries({ queryKey: ["volumes"] });
}
