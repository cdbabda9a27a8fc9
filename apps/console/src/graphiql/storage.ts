const ownKeys = (): string[] => Object.keys(sessionStorage).filter((key) => key.startsWith('graphiql:'));

/** A query can hold a secret, so the history goes with the session. Clearing it leaves the session's token. */
export const storage = {
  getItem: (key: string) => sessionStorage.getItem(key),
  setItem: (key: string, value: string) => sessionStorage.setItem(key, value),
  removeItem: (key: string) => sessionStorage.removeItem(key),
  clear: () => ownKeys().forEach((key) => sessionStorage.removeItem(key)),
  get length() {
    return ownKeys().length;
  },
};
