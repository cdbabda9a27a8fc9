/** An answer from memory is there at once, and one from the database is a promise. */
export type Eventually<T> = T | Promise<T>;

/** Continues without a promise where it can. Under AsyncLocalStorage, each costs more than a lookup in memory. */
export function andThen<T, Next>(
  value: Eventually<T>,
  next: (value: T) => Eventually<Next>,
): Eventually<Next> {
  return value instanceof Promise ? value.then(next) : next(value);
}
