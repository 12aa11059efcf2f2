import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import { patchesQuery } from "../../../lib/api/pictures";
import { regionOf } from "../../annotations/regions";
import type { Page, Source } from "../sources";
import { suggestionsQuery } from "../suggestions";

const regionsOf = (page?: Page) => page?.refs.map(regionOf) ?? [];
const hasRegions = ({ refs }: Page) => refs.length > 0;

/** Pages with their patches and suggestions. The next is made ready while this one is looked at. */
export function usePages(source: Source, boost: boolean, level: string | null) {
  const visit = useId();
  const [index, setIndex] = useState(0);
  const query = useInfiniteQuery({
    queryKey: ["pages", visit],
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
    enabled: !!wanted && !wanted.suggestions,
  });
  const suggested = useQuery(suggestionsFor(page));
  useQuery(suggestionsFor(pages[index + 1]));
  const suggestions = page?.suggestions ?? suggested.data;

  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const behind =
    pages.length <= index + (source.learns ? 0 : 1) && hasNextPage && !isFetching && !isError;
  useEffect(() => {
    if (behind) void fetchNextPage();
  }, [behind, fetchNextPage]);

  const retry = () => (query.data ? fetchNextPage() : query.refetch());
  return {
    index,
    setIndex,
    page,
    /** Of all pages up to this one and the next. */
    visitedRefs: pages.flatMap(({ refs }) => refs),
    // Together, or the tiles would move when the suggestions come.
    patches: suggestions && patches.data,
    suggestions,
    ended: !page && query.isSuccess && !hasNextPage,
    pending: page ? (patches.data ? suggested : patches) : { ...query, refetch: retry },
  };
}
