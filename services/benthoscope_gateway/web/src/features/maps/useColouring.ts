/** The taxon and the measure that colour the map. Both are kept in the address. */

import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { useSearchParams } from "react-router";
import type { Schemas } from "../../lib/api/client";
import { breaksOf } from "./classes";
import type { ImagePlace } from "./places";
import { figuresQuery } from "./queries";
import { type Measure, PLAIN, readingsOf, UNREVIEWED } from "./readings";

export type Colouring = ReturnType<typeof useColouring>;

export function useColouring(
  map: Schemas["SurveyMap"],
  places: ImagePlace[],
  level: string | null,
) {
  const [search] = useSearchParams();
  const volumeIds = map.volumes.map(({ id }) => id);
  const measures: Measure[] = map.has_cover ? ["density", "count", "cover"] : ["density", "count"];
  const asked = measures.find((each) => each === search.get("measure"));
  const counts = useQuery({
    ...figuresQuery(volumeIds, level, "counts"),
    enabled: asked !== "cover",
  });
  const measure = asked ?? likelyMeasure(counts.data, map.has_cover);
  const cover = useQuery({
    ...figuresQuery(volumeIds, level, "cover"),
    enabled: measure === "cover",
  });
  const query = measure === "cover" ? cover : counts;
  const figures = query.data;

  // A survey of burrows has no animals, so it opens on its commonest label.
  const taxon =
    figures?.taxa.find(({ key }) => key === search.get("taxon")) ??
    figures?.taxa.find(({ key }) => figures.volumes.some(({ values }) => key in values)) ??
    figures?.taxa[0];
  const key = taxon?.key;
  const coloured = useMemo(() => {
    if (!figures || !key) return { readings: places.map(() => PLAIN) };
    const byImage = readingsOf(figures.volumes, key, measure);
    const readings = places.map(({ imageId }) => byImage.get(imageId) ?? UNREVIEWED);
    return {
      readings,
      breaks: breaksOf(readings),
      marks: new Set(readings.map(({ mark }) => mark)),
    };
  }, [figures, key, measure, places]);
  return { query, measures, measure, taxon, ...coloured };
}

/** Returns the best measure that the volumes have figures for. */
function likelyMeasure(counts: Schemas["MapFigures"] | undefined, hasCover: boolean): Measure {
  if (!counts) return "density";
  if (hasCover && counts.taxa.length === 1) return "cover";
  return counts.volumes.some(({ no_density }) => !no_density) ? "density" : "count";
}
