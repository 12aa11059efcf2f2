import { body } from "../api/client";

export function saveFile(file: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}

/** Gives what the server has to say about the file. */
export async function saveReply(reply: Parameters<typeof body<Blob>>[0], name: string) {
  saveFile(await body(reply), name);
  return JSON.parse((await reply).response.headers.get("Benthoscope-Notes") ?? "[]") as string[];
}
