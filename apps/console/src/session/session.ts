import { createStore } from '../ui/store';

const KEY = 'weir.credentials';

export interface Credentials {
  /** The bearer token. */
  readonly token: string;
  /** Set for a single sign-on. */
  readonly renewal?: {
    /** Who signed in, as the provider knows them. */
    readonly subject: string;
    /** When to get the next token, by this browser's clock. */
    readonly dueAt: number;
    readonly refreshToken?: string | undefined;
  };
}

let credentials = JSON.parse(sessionStorage.getItem(KEY) ?? 'null') as Credentials | null;
const state = createStore<{ isSignedIn: boolean; ending?: string | undefined }>({
  isSignedIn: credentials !== null,
});

/** It lasts as long as the tab, and is never put in a cookie or a URL. Subscribers hear when it begins or ends. */
export const session = {
  get: state.get,
  subscribe: state.subscribe,
  credentials: (): Credentials | null => credentials,

  /** Changes the token and nothing else, so that the page and its forms stay. */
  keep(next: Credentials): void {
    credentials = next;
    sessionStorage.setItem(KEY, JSON.stringify(next));
  },

  begin(first: Credentials): void {
    session.keep(first);
    state.set({ isSignedIn: true });
  },

  end(reason?: string): void {
    credentials = null;
    sessionStorage.clear();
    state.set({ isSignedIn: false, ending: reason });
  },
};
