import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { Link, useNavigate } from "react-router";
import { useChoice } from "../../lib/api/choice";
import type { Schemas } from "../../lib/api/client";
import { useWorkspace } from "../../lib/api/workspace";
import {
  arrows,
  focusSurface,
  type Shortcut,
  ShortcutList,
  stepShortcuts,
  useShortcuts,
} from "../../lib/ui/keys";
import { Pending, Placeholder } from "../../lib/ui/states";
import { cx, ui } from "../../lib/ui/styles";
import { PAN_PX, zoomShortcuts } from "../annotations/viewer/Viewport";
import { LevelOptions } from "../labels/levels";
import { useKeptView, useParameters } from "./address";
import { nearest } from "./dots";
import { ImageCard } from "./ImageCard";
import { MapCanvas } from "./MapCanvas";
import styles from "./MapPage.module.css";
import { Colours, Volumes } from "./MapPanel";
import { byVolume, type ImagePlace, placesOf } from "./places";
import { surveyMapQuery } from "./queries";
import type { Reading } from "./readings";
import { useColouring } from "./useColouring";
import type { MapControl } from "./useMapView";

/** The tab of Compare. */
export function ComparedMap() {
  const { volume_id, level } = useChoice().query;
  return <MapPage volumeIds={volume_id} level={level} />;
}

export function VolumeMap() {
  const [search, setParameter] = useParameters();
  const level = search.get("level");
  return (
    <MapPage volumeIds={[useWorkspace().volumeId]} level={level}>
      <label>
        Level
        <select value={level ?? ""} onChange={({ target }) => setParameter("level", target.value)}>
          <LevelOptions none="as labelled" />
        </select>
      </label>
    </MapPage>
  );
}

type Props = {
  volumeIds: number[];
  level: string | null;
  /** Further choices for the side panel. */
  children?: ReactNode;
};

function MapPage({ volumeIds, ...rest }: Props) {
  const query = useQuery(surveyMapQuery(volumeIds));
  if (!query.data) return <Pending query={query} what="the map" />;
  if (query.data.volumes.every(({ lines }) => !lines.length)) {
    const reason = query.data.volumes.find(({ no_lines }) => no_lines)?.no_lines;
    if (reason) return <Placeholder title="The positions cannot be shown">{reason}.</Placeholder>;
    return (
      <Placeholder title="No image has a position yet">
        <p>Positions come from the images themselves, a table of metadata, or a navigation log.</p>
        <Link to={`/volumes/${volumeIds[0]}/navigation`}>Add a navigation log</Link>
      </Placeholder>
    );
  }
  return <Survey key={`${volumeIds}`} map={query.data} {...rest} />;
}

function Survey({
  map,
  level,
  children,
}: Omit<Props, "volumeIds"> & { map: Schemas["SurveyMap"] }) {
  const navigate = useNavigate();
  const [, setParameter] = useParameters();
  const { kept, keep, keepSoon } = useKeptView();
  const control = useRef<MapControl>(null);
  const [selected, setSelected] = useState<number>();
  const places = useMemo(() => placesOf(map.volumes), [map]);
  const volumes = useMemo(() => byVolume(places), [places]);
  const colouring = useColouring(map, places, level);
  const several = map.volumes.length > 1;
  const names = useMemo(
    () =>
      [...(several ? volumes : [])].map(([key, own]) => {
        const at = own.reduce((north, place) => (place.y < north.y ? place : north));
        return { key, text: at.volume.name, at, onClick: () => control.current?.fit(own) };
      }),
    [volumes, several],
  );

  function open(index?: number) {
    const [place, view] = [places[index ?? -1], control.current?.view()];
    if (!place || !view) return;
    keep(view);
    navigate(`/volumes/${place.volume.id}/images/${place.imageId}`);
  }
  /** The first step goes to the image in the middle of the view. */
  function step(by: number) {
    const view = control.current?.view();
    const middle = () => places.indexOf((view && nearest(places, view)) as ImagePlace);
    const index = selected === undefined ? middle() : selected + by;
    const place = places[index];
    if (!place) return;
    setSelected(index);
    focusSurface();
    control.current?.reveal(place);
  }
  const shortcuts: Shortcut[] = [
    arrows("Move", (dx, dy) => control.current?.pan(dx * PAN_PX, dy * PAN_PX)),
    ...zoomShortcuts(control),
    { keys: ["f"], shown: "F", label: "Show all", run: () => control.current?.fit() },
    ...stepShortcuts("Next image", step).map((each) => ({ ...each, repeats: true })),
    { keys: ["Enter"], shown: "Enter", label: "Open it", keyOnly: true, run: () => open(selected) },
    { keys: ["Escape"], run: () => setSelected(undefined) },
  ];
  useShortcuts(shortcuts);

  const { readings, breaks, measure } = colouring;
  return (
    <main className={cx(ui.workbench, styles.page)}>
      <div className={ui.canvas}>
        <MapCanvas
          title="Map of the images"
          {...{ places, readings, breaks, names, selected, control }}
          onMove={keepSoon}
          firstView={kept}
          onOpen={open}
          card={(dot) => (
            <ImageCard
              {...{ dot, measure }}
              place={places[dot.index] as ImagePlace}
              reading={readings[dot.index] as Reading}
              namesVolume={several}
            />
          )}
        />
      </div>
      <aside>
        {children}
        <Colours colouring={colouring} onChoose={setParameter} />
        <Volumes
          volumes={map.volumes}
          colouring={colouring}
          onZoom={(volumeId) => control.current?.fit(volumes.get(volumeId))}
        />
        <ShortcutList title="Keys" shortcuts={shortcuts} />
      </aside>
    </main>
  );
}
