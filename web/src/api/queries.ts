import { MutationCache, QueryCache, QueryClient, queryOptions } from "@tanstack/react-query";
import { hasStatus, request, route } from "./http";

export const signedInQuery = queryOptions({
  queryKey: ["session"],
  queryFn: async () => {
    try {
      await request("GET", route`/session`);
      return true;
    } catch (error) {
      if (hasStatus(error, 401)) return false;
      throw error;
    }
  },
});

export function noticeSignOut(error: unknown): void {
  if (hasStatus(error, 401)) void queries.invalidateQueries(signedInQuery);
}

// The server is often on this machine, so the browser's idea of being offline means nothing.
export const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    queries: { networkMode: "always", retry: (failures, error) => hasStatus(error, 0) && failures < 2 },
    mutations: { networkMode: "always" },
  },
});

/** Fetches again whatever is on screen whose query key starts with `key`. */
export function refresh(...key: string[]): void {
  void queries.invalidateQueries({ queryKey: key });
}
