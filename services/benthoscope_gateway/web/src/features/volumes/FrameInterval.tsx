import { create } from "zustand";
import { cx, ui } from "../../lib/ui/styles";

/**
 * Holds the seconds between video frames, for all folders and uploads until the page is reloaded.
 */
export const useFrameInterval = create<number | null>(() => null);

export function FrameInterval() {
  return (
    <label className={cx(ui.muted, ui.start)}>
      From videos, take a frame every{" "}
      <input
        type="number"
        min={0.01}
        step="any"
        placeholder="auto"
        defaultValue={useFrameInterval.getState() ?? ""}
        onChange={({ target }) => useFrameInterval.setState(target.valueAsNumber || null, true)}
      />{" "}
      seconds. Left empty, frames follow the camera’s movement, and videos that lie among images are
      passed over.
    </label>
  );
}
