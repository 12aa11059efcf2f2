import { Select } from "../../lib/ui/forms/Select";
import { cx, ui } from "../../lib/ui/styles";
import { Field } from "./Field";
import type { Options, Preview } from "./queries";
import styles from "./settings.module.css";

const DEFAULT_GAP_S = 60;
const ZONE_EXAMPLES = "Such as UTC or +10:00";

/** Says what holds while the log's zone is not stated. */
function logZoneHint({ has_time_zone, covered }: Preview): string {
  if (has_time_zone) return "As its times say";
  return covered ? "As the camera’s" : ZONE_EXAMPLES;
}

type Props = { options: Options; preview: Preview; onChange: (options: Options) => void };

/** Says how the log's times meet those of the images. */
export function ClockForm({ options, preview, onChange }: Props) {
  const set = (change: Partial<Options>) => onChange({ ...options, ...change });
  return (
    <section className={cx(ui.card, ui.stack, styles.settings)}>
      <h2>Clocks</h2>
      <Field
        label="The log’s time zone"
        placeholder={logZoneHint(preview)}
        value={options.time_zone}
        onCommit={(text) => set({ time_zone: text || null })}
      />
      <Field
        label="The camera’s time zone"
        placeholder={preview.volume_time_zone ?? ZONE_EXAMPLES}
        value={options.camera_time_zone}
        onCommit={(text) => set({ camera_time_zone: text || null })}
      />
      <Field
        label="Seconds to add to the camera’s times"
        type="number"
        step="any"
        value={options.offset_s}
        onCommit={(text) => set({ offset_s: Number(text) })}
      />
      <Field
        label="Longest gap to bridge, in seconds"
        type="number"
        step="any"
        min={0.1}
        max={3600}
        value={options.max_gap_s}
        onCommit={(text) => set({ max_gap_s: Number(text) || DEFAULT_GAP_S })}
      />
      <Field
        label="Only for the subfolder or video"
        placeholder="All images"
        value={options.within}
        onCommit={(text) => set({ within: text || null })}
      />
      <Select
        label="Where an image has its own value"
        value={options.replaces === false ? "own" : "log"}
        options={[
          ["log", "Use the log’s"],
          ["own", "Keep its own"],
        ]}
        onChange={(value) => set({ replaces: value === "log" })}
      />
    </section>
  );
}
