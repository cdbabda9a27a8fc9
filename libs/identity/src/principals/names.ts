import { WeirError } from '#lib/errors';

const MAX_NAME_LENGTH = 255;
const MAX_ATTRIBUTES = 200;
const MAX_VALUE_LENGTH = 8192;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const UNPRINTABLE = /[\p{Control}\p{Surrogate}]/u;

export type Attributes = Iterable<readonly [key: string, value: string]>;

/** Made here and not by the database, whose idea of case depends on its locale. */
export function nameKey(name: string): string {
  return name.toLowerCase();
}

export function isUuid(text: string): boolean {
  return UUID.test(text);
}

export function isValidName(name: string): boolean {
  return name !== '' && name.length <= MAX_NAME_LENGTH && name === name.trim() && !UNPRINTABLE.test(name);
}

export function checkName(name: string, what = "A principal's name"): void {
  if (name.length > MAX_NAME_LENGTH) {
    throw new WeirError('LIMIT_EXCEEDED', `${what} has at most ${MAX_NAME_LENGTH} characters`);
  }
  if (!isValidName(name)) {
    throw new WeirError(
      'INVALID_ARGUMENT',
      `${what} cannot be empty, start or end with a space, or hold control characters`,
    );
  }
}

/** The attributes after a change, by lower-case key. */
export function changedAttributes(
  current: ReadonlyMap<string, string>,
  set: Attributes,
  unset: Iterable<string>,
): Map<string, string> {
  const attributes = new Map(current);
  for (const key of unset) attributes.delete(nameKey(key));
  for (const [key, value] of set) {
    checkName(key, "An attribute's key");
    if (value.length > MAX_VALUE_LENGTH) {
      throw new WeirError(
        'LIMIT_EXCEEDED',
        `The attribute ${key} is longer than ${MAX_VALUE_LENGTH} characters`,
      );
    }
    attributes.set(nameKey(key), value);
  }
  if (attributes.size > MAX_ATTRIBUTES) {
    throw new WeirError('LIMIT_EXCEEDED', `A principal has at most ${MAX_ATTRIBUTES} attributes`);
  }
  return attributes;
}

export function sameAttributes(a: ReadonlyMap<string, string>, b: ReadonlyMap<string, string>): boolean {
  return a.size === b.size && [...a].every(([key, value]) => b.get(key) === value);
}
