import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { saveFile } from "./saveFile";

type Props = { filename: string; fetchFile: () => Promise<Blob>; children: ReactNode };

/** Saves a file that the server gives at once. For one that a task makes, use `saveResult`. */
export function DownloadButton({ filename, fetchFile, children }: Props) {
  const download = useMutation({ mutationFn: async () => saveFile(await fetchFile(), filename) });
  return (
    <button type="button" disabled={download.isPending} onClick={() => download.mutate()}>
      {children}
    </button>
  );
}
