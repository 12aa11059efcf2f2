import { useQuery } from "@tanstack/react-query";
import { useSearchParams } from "react-router";
import type { Shortcut } from "../../../lib/ui/keys";
import type { Frame } from "../../annotations/editor";
import type { Survey } from "../queries";
import { MapLayer } from "./MapLayer";
import { MapLegend } from "./MapLegend";
import { mapQuery } from "./queries";

/** The map over an image. The address says whether it is on, so that it stays on for the next. */
export function useSubstrateMap(survey: Survey, frame: Frame, level: string | null) {
  const [params, setParams] = useSearchParams();
  const on = params.has("map");
  const query = useQuery({ ...mapQuery(survey, frame.image_id, level), enabled: on });
  const { data: map, error } = query;
  function run() {
    const changed = new URLSearchParams(params);
    on ? changed.delete("map") : changed.set("map", "1");
    setParams(changed, { replace: true });
  }
  return {
    shortcut: { keys: ["m"], shown: "M", label: "Substrate map", on, run } satisfies Shortcut,
    layer: on && map && <MapLayer map={map} frame={frame} />,
    legend: on && <MapLegend survey={survey} map={map} error={error} />,
  };
}
