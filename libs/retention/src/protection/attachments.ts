import { sentence, type StoredSecurable } from '#lib/catalog';
import { didYouMean, WeirError } from '#lib/errors';
import { labelOf } from '#lib/policy';
import type { OnExisting, Target } from '#lib/sql';
import type { LegalHold } from './protection.js';

/** Names a hold or a floor. */
export interface Attachment {
  readonly name: string;
  readonly on: Target;
}

export interface NewAttachment extends Attachment {
  readonly comment?: string | null | undefined;
  readonly onExisting?: OnExisting | undefined;
}

export function requireAttachable(what: string, { kind }: Target): void {
  if (kind === 'CATALOG' || kind === 'SCHEMA' || kind === 'TABLE') return;
  throw new WeirError('INVALID_ARGUMENT', `A ${what} is attached to a table, a schema or a catalog`);
}

export function attached<T extends LegalHold>(
  all: readonly T[],
  on: StoredSecurable,
  name: string,
): T | undefined {
  return all.find((each) => each.on.id === on.id && each.name === name.toLowerCase());
}

export function taken(description: string): WeirError {
  return new WeirError('ALREADY_EXISTS', `${sentence(description)} already exists`);
}

export function absent(
  what: string,
  all: readonly LegalHold[],
  on: StoredSecurable,
  name: string,
): WeirError {
  const names = all.filter((each) => each.on.id === on.id).map((each) => each.name);
  return new WeirError('NOT_FOUND', `There is no ${what} ${name} on ${labelOf(on)}`, {
    suggestion: didYouMean(name, names),
  });
}
