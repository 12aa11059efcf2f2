/**
 * Lets the browser save a reply that may be far larger than its memory.
 *
 * A link would save an error as a file too. A frame saves only an attachment, and loads anything
 * else, so that we can read it.
 */
export function saveThroughFrame(url: string, onRefusal: (error: Error) => void): void {
  const frame = document.createElement("iframe");
  frame.hidden = true;
  frame.src = url;
  frame.onload = () => {
    onRefusal(new Error(messageIn(frame) ?? "The server refused the download, or does not answer"));
    frame.remove();
  };
  document.body.append(frame);
}

function messageIn(frame: HTMLIFrameElement): string | undefined {
  try {
    return JSON.parse(frame.contentDocument?.querySelector("pre")?.textContent ?? "").error.message;
  } catch {
    return undefined;
  }
}
