import { type InfiniteData, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useId, useRef, useState } from "react";
import type { Schemas } from "../../../lib/api/client";
import { patchesQuery } from "../../../lib/api/pictures";
import { queryClient } from "../../../lib/api/queries";
import { regionOf } from "../../annotations/regions";
import { rearrangements } from "../../video/tracks/arranging";
import type { Page, Source } from "../sources";
import { type Suggestions, suggestionsQuery } from "../suggestions";

const NO_SUGGESTIONS: Suggestions = new Map();

const regionsOf = (page?: Page) => page?.refs.map(regionOf) ?? [];
const hasRegions = ({ refs }: Page) => refs.length > 0;

type Drawn = { page: Page; pictures: (HTMLImageElement | null)[]; squares: Schemas["Square"][] };

/** Pages with their patches and suggestions. The next is made ready while this one is looked at. */
export function usePages(source: Source, boost: boolean, level: string | null, suggests: boolean) {
  const visit = useId();
  const [index, setIndex] = useState(0);
  const queryKey = ["pages", visit];
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => source.fetch(pageParam.filter(hasRegions)),
    initialPageParam: [] as Page[],
    getNextPageParam: (last, all) => (source.goesOn(last) ? all : undefined),
    staleTime: "static",
    gcTime: 0,
    structuralSharing: false,
  });
  const pages = query.data?.pages.filter(hasRegions) ?? [];
  const page = pages[index];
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

  // The earlier pages stay. Without what she has answered, they would fill up with unseen patches.
  const renewing = useMutation({
    async mutationFn(earlier: Page[]) {
      const renewed = [...earlier, await source.fetch(earlier)];
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData<InfiniteData<Page, Page[]>>(queryKey, {
        pages: renewed,
        pageParams: renewed.map((_, at) => renewed.slice(0, at)),
      });
    },
  });
  const renew = useEffectEvent(() => {
    if (source.listsTracks && page) renewing.mutate(pages.slice(0, index));
  });
  useEffect(() => rearrangements.subscribe(() => renew()), []);

  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const ahead = source.learns || pages.at(-1)?.waitsForTurn ? 0 : 1;
  const behind = pages.length <= index + ahead && hasNextPage && !isFetching && !isError;
  useEffect(() => {
    if (behind) void fetchNextPage();
  }, [behind, fetchNextPage]);

  // While the source is asked again for more, the end stays in view and does not flicker.
  const endIndex = useRef<number>(undefined);
  if (page) endIndex.current = undefined;
  else if (query.isSuccess && !hasNextPage) endIndex.current = index;

  const retry = () => (query.data ? fetchNextPage() : query.refetch());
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
    ended: endIndex.current === index && !isError,
    pending: page ? (patches.data ? suggested : patches) : { ...query, refetch: retry },
  };
}
