import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';
import type { SecurableInput, SecurableKind } from '../api/generated';

type Params = Record<string, string | null | undefined>;

export interface ObjectRef {
  readonly kind: SecurableKind;
  readonly fullName: string;
}

/** Names can hold any character, so they travel in the query and never in the path. */
export function addressOf(view: string, params: Params = {}): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `/console/${view}${given.length > 0 ? `?${new URLSearchParams(given)}` : ''}`;
}

export function addressOfObject({ kind, fullName }: ObjectRef, params: Params = {}): string {
  return addressOf('explore', {
    kind: kind.toLowerCase(),
    name: kind === 'METASTORE' ? null : fullName,
    ...params,
  });
}

export function inputOf({ kind, fullName }: ObjectRef): SecurableInput {
  return kind === 'METASTORE' ? { kind } : { kind, name: fullName };
}

export function useView(): string {
  return usePathname().split('/')[2] || 'explore';
}

/** The view's state, which lives in the URL, and a way to change part of it. */
export function useParams(): [Partial<Record<string, string>>, (changes: Params) => void] {
  const view = useView();
  const params = Object.fromEntries(new URLSearchParams(useSearch()));
  return [params, (changes) => navigate(addressOf(view, { ...params, ...changes }))];
}

/** The parts of a full name, each with its backticks. */
export function partsOf(fullName: string): string[] {
  return fullName.match(/`(?:[^`]|``)*`|[^.]+/g) ?? [];
}

export function unquoted(part: string): string {
  return part.startsWith('`') ? part.slice(1, -1).replaceAll('``', '`') : part;
}

export function quoted(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}
