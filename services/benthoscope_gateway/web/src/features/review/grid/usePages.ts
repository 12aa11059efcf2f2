import { useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Schemas } from "../../../lib/api/client";
import { patchesQuery } from "../../../lib/api/pictures";
import { regionOf } from "../../annotations/regions";
import { rearrangements } from "../../video/tracks/arranging";
import type { Page, Source } from "../sources";
import { type Suggestions, suggestionsQuery } from "../suggestions";
import { usePaging } from "./usePaging";

const NO_SUGGESTIONS: Suggestions = new Map();

const regionsOf = (page?: Page) => page?.refs.map(regionOf) ?? [];
const hasRegions = ({ refs }: Page) => refs.length > 0;

type Drawn = { page: Page; pictures: (HTMLImageElement | null)[]; squares: Schemas["Square"][] };

/** Pages with their patches and suggestions. The next is made ready while this one is looked at. */
export function usePages(source: Source, boost: boolean, level: string | null, suggests: boolean) {
  const { visit, index, setIndex, pages, page, renew, ended, pending } = usePaging(
    source,
    hasRegions,
  );
  const patches = useQuery(patchesQuery(regionsOf(page), boost));
  // While a patch is cut again, the page keeps its pictures, with the squares that they show.
  const drawn = useRef<Drawn>(undefined);
  if (page && patches.data) {
    const squares = regionsOf(page).map(({ patch }) => patch);
    drawn.current = { page, pictures: patches.data, squares };
  }
  const shown = drawn.current?.page === page ? drawn.current : undefined;
  useQuery({
    ...patchesQuery(regionsOf(pages[index + 1]), boost),
    enabled: patches.isSuccess && index + 1 < pages.length,
  });
  const suggestionsFor = (wanted?: Page) => ({
    ...suggestionsQuery(
      visit,
      regionsOf(wanted).map(({ id }) => id),
      level,
    ),
    enabled: suggests && !!wanted && !wanted.suggestions,
  });
  const suggested = useQuery(suggestionsFor(page));
  useQuery(suggestionsFor(pages[index + 1]));
  const suggestions = suggests ? (page?.suggestions ?? suggested.data) : NO_SUGGESTIONS;

  const onRearranged = useEffectEvent(() => {
    if (source.listsTracks && page) renew();
  });
  useEffect(() => rearrangements.subscribe(() => onRearranged()), []);

  return {
    index,
    setIndex,
    page,
    /** Of all pages up to this one and the next. */
    visitedRefs: pages.flatMap(({ refs }) => refs),
    // Together, or the tiles would move when the suggestions come.
    patches: suggestions && shown?.pictures,
    squares: shown?.squares,
    suggestions,
    ended,
    pending: page ? (patches.data ? suggested : patches) : pending,
  };
}
