import {
  keepPreviousData,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useContext, useMemo, useRef } from 'react';
import { DialogGuardContext } from '../ui/dialog-guard';
import { notify } from '../ui/notices';
import { cache } from './cache';
import { request, type Operation } from './client';

/** For a costly or audited read, which only the user repeats: a change elsewhere does not. */
export const ONCE = { staleTime: 'static', gcTime: 0 } as const;

export function useOperation<Data, Variables>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  options: Omit<UseQueryOptions<NoInfer<Data>>, 'queryKey'> = {},
): UseQueryResult<Data> {
  return useQuery({
    queryKey: [operation, variables],
    queryFn: ({ signal }) => request(operation, variables, signal),
    ...options,
  });
}

export interface Connection<Item> {
  readonly nodes: readonly Item[];
  readonly warnings?: readonly string[];
  readonly pageInfo: { readonly hasNextPage: boolean; readonly endCursor: string | null };
}

export interface Paged<Item> {
  readonly data: Item[] | undefined;
  readonly error: Error | null;
  readonly hasMore: boolean;
  readonly isFetching: boolean;
  loadMore(): void;
  refetch(): unknown;
}

interface PagingOptions<Item> {
  readonly enabled?: boolean;
  /** Shows the last list until the one for new variables has come. */
  readonly steady?: boolean;
  /** Asks again every second while this holds for any item. */
  readonly pollWhile?: (item: Item) => boolean;
}

/** A list that is loaded one page at a time. The operation takes `$after`. */
export function usePaged<Data, Variables extends { after?: string | null | undefined }, Item>(
  operation: Operation<Data, Variables>,
  variables: NoInfer<Variables>,
  pick: (data: Data) => Connection<Item> | null | undefined,
  { enabled = true, steady = false, pollWhile }: PagingOptions<Item> = {},
): Paged<Item> & { readonly warnings: string[] } {
  const itemsOf = (pages: Data[]): Item[] => pages.flatMap((page) => pick(page)?.nodes ?? []);
  const query = useInfiniteQuery({
    queryKey: [operation, variables, 'paged'],
    queryFn: ({ pageParam, signal }) => request(operation, { ...variables, after: pageParam }, signal),
    initialPageParam: null as string | null,
    getNextPageParam: (page) => {
      const pageInfo = pick(page)?.pageInfo;
      return pageInfo?.hasNextPage ? pageInfo.endCursor : null;
    },
    enabled,
    placeholderData: steady ? keepPreviousData : undefined,
    refetchInterval: ({ state }) =>
      pollWhile && itemsOf(state.data?.pages ?? []).some(pollWhile) ? 1000 : false,
  });
  const pages = query.data?.pages;
  return {
    // The same array until a page comes, since a graph's layout depends on it.
    data: useMemo(() => pages && itemsOf(pages), [pages]),
    warnings: [...new Set(pages?.flatMap((page) => pick(page)?.warnings ?? []))],
    error: query.error,
    hasMore: query.hasNextPage,
    isFetching: query.isFetching,
    loadMore: () => void query.fetchNextPage({ cancelRefetch: false }),
    refetch: query.refetch,
  };
}

/**
 * Makes a change, says so along with the server's warnings, and reloads what is on the screen.
 * While it is under way, it cannot be started again and its dialog cannot be closed.
 */
export function useChange<Input, Result>(
  change: (input: Input) => Promise<Result>,
  done: string | undefined,
): Omit<UseMutationResult<Result, Error, Input>, 'mutateAsync'> {
  const guard = useContext(DialogGuardContext);
  // `isPending` comes only with the next render, which a second click can beat.
  const isUnderWay = useRef(false);
  const mutation = useMutation({
    mutationFn: change,
    onSuccess: (result) => {
      if (done) notify('good', done);
      for (const warning of warningsIn(result)) notify('warning', warning);
      void cache.invalidateQueries();
    },
    onSettled: () => {
      isUnderWay.current = false;
      if (guard) guard.changes--;
    },
  });
  return {
    ...mutation,
    mutate: (...input) => {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      if (guard) guard.changes++;
      mutation.mutate(...input);
    },
    // An edit must not hide the outcome of what was already sent.
    reset: () => {
      if (!isUnderWay.current) mutation.reset();
    },
  };
}

export function warningsIn(result: unknown): string[] {
  const payloads = Object.values(result ?? {}) as ({ warnings?: string[] } | null)[];
  return payloads.flatMap((payload) => payload?.warnings ?? []);
}
