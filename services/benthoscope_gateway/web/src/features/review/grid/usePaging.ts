import { type InfiniteData, useInfiniteQuery, useMutation } from "@tanstack/react-query";
import { useEffect, useId, useRef, useState } from "react";
import { queryClient } from "../../../lib/api/queries";
import type { Source } from "../sources";

/** Turns the pages of a source. A page stays as it was fetched for as long as the grid is open. */
export function usePaging<Page extends object & { waitsForTurn?: boolean }>(
  source: Source<Page>,
  isFilled: (page: Page) => boolean,
) {
  const visit = useId();
  const [index, setIndex] = useState(0);
  const queryKey = ["pages", visit];
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => source.fetch(pageParam.filter(isFilled)),
    initialPageParam: [] as Page[],
    getNextPageParam: (last, all) => (source.goesOn(last) ? all : undefined),
    staleTime: "static",
    gcTime: 0,
    structuralSharing: false,
  });
  const pages = query.data?.pages.filter(isFilled) ?? [];
  const page: Page | undefined = pages[index];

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
    visit,
    index,
    setIndex,
    pages,
    page,
    /** Fetches the page in view anew. */
    renew: () => renewing.mutate(pages.slice(0, index)),
    ended: endIndex.current === index && !isError,
    pending: { error: query.error, failureReason: query.failureReason, refetch: retry },
  };
}
