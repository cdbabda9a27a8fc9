import { QueryClient } from '@tanstack/react-query';
import { session } from '../session/session';

// Many reads are audited, so none is repeated behind the user's back.
export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      retry: false,
      staleTime: 10_000,
      refetchOnWindowFocus: false,
      refetchOnReconnect: false,
      networkMode: 'always',
    },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
});

session.subscribe(() => cache.clear());
