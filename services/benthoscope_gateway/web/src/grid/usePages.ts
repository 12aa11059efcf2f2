import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import { patchesQuery } from "../api/pictures";
import { regionOf } from "../verdicts/regions";
import type { Page, Source } from "./sources";

const regionsOf = (page?: Page) => page?.refs.map(regionOf) ?? [];
const hasRegions = ({ refs }: Page) => refs.length > 0;

/** Pages with their patches. The next one is fetched and decoded while this one is looked at. */
export function usePages(source: Source, boost: boolean) {
  const [index, setIndex] = useState(0);
  const query = useInfiniteQuery({
    queryKey: ["pages", useId()],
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

  const { hasNextPage, isFetching, isError, fetchNextPage } = query;
  const behind = pages.length <= index + 1 && hasNextPage && !isFetching && !isError;
  useEffect(() => {
    if (behind) void fetchNextPage();
  }, [behind, fetchNextPage]);

  const retry = () => (query.data ? fetchNextPage() : query.refetch());
  return {
    index,
    setIndex,
    page,
    patches: patches.data,
    ended: !page && query.isSuccess && !hasNextPage,
    pending: page ? patches : { ...query, refetch: retry },
  };
}
