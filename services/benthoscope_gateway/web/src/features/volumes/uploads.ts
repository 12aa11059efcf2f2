/** Uploads go on while she looks at other pages. */

import pLimit from "p-limit";
import type { FileWithPath } from "react-dropzone";
import { create } from "zustand";
import { api, body, sending } from "../../lib/api/client";
import { queryClient } from "../../lib/api/queries";
import { useFrameInterval } from "./FrameInterval";

export type NamedFile = { name: string; file: File };
type Failure = NamedFile & { reason: string };
type Progress = { done: number; total: number; passedOver: number; failures: Failure[] };

const IMAGE = /\.(jpe?g|png|tiff?|webp|bmp)$/i;
const VIDEO = /\.(mp4|m4v|mov|mkv|webm|avi|mpe?g|mts|mxf)$/i;
const inTurn = pLimit(3);

/** By volume id. */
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
  await inTurn.map(images, async ({ name, file }) => {
    await body(
      api.PUT("/api/v1/volumes/{volume_id}/files/{filename}", {
        params: { path: { volume_id, filename: name }, query: { frame_interval_s } },
        ...sending(file),
      }),
    ).catch(({ message }: Error) =>
      update(({ failures }) => ({ failures: [...failures, { name, file, reason: message }] })),
    );
    update(({ done }) => ({ done: done + 1 }));
  });
  await queryClient.invalidateQueries({ queryKey: ["volumes"] });
}
