/** An answer from memory is there at once, and one from the database is a promise. */
export type Eventually<T> = T | Promise<T>;

/** Continues without a promise where it can. Under AsyncLocalStorage, each costs more than a lookup in memory. */
export function andThen<T, Next>(
  value: Eventually<T>,
  next: (value: T) => Eventually<Next>,
): Eventually<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Like calling an async function, but a promise that `fn` returns is not wrapped in another. */
export function promised<T>(fn: () => Eventually<T>): Promise<T> {
  try {
    return Promise.resolve(fn());
  } catch (error) {
    return Promise.reject(error);
  }
}

/** `promised(fn).catch(onError)`, with one promise less where `fn` answers at once. */
export function caught<T>(fn: () => Eventually<T>, onError: (error: unknown) => Promise<T>): Promise<T> {
  try {
    const value = fn();
    return value instanceof Promise ? value.catch(onError) : Promise.resolve(value);
  } catch (error) {
    return onError(error);
  }
}
