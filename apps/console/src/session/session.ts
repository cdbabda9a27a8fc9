import { createStore } from '../ui/store';

const KEY = 'weir.token';

const state = createStore<{ token: string | null; ending?: string | undefined }>({
  token: sessionStorage.getItem(KEY),
});

/** The bearer token. It lasts as long as the tab, and is never put in a cookie or a URL. */
export const session = {
  get: state.get,
  subscribe: state.subscribe,
  token: (): string | null => state.get().token,

  /** For the next page that this tab loads. */
  keep(token: string): void {
    sessionStorage.setItem(KEY, token);
  },

  begin(token: string): void {
    session.keep(token);
    state.set({ token });
  },

  end(reason?: string): void {
    sessionStorage.clear();
    state.set({ token: null, ending: reason });
  },
};
