import { z } from 'zod';
import { WeirError } from '#lib/errors';
import { containersOf } from '#lib/policy';
import { parseName, type Target } from '#lib/sql';

/** Clients send null for what they leave out. */
export function optional<T>(schema: z.ZodType<T>): z.ZodType<T | undefined> {
  return schema.nullish().transform((value) => value ?? undefined);
}

export const TEXT = optional(z.string());
export const PROPERTIES = optional(z.record(z.string(), z.string()));

/** Checks a body or a query string. The message names the field and never quotes a value. */
export function parsed<T>(schema: z.ZodType<T>, given: unknown): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path.length ? `The field ${issue.path.join('.')}` : 'The request body';
  throw new WeirError('INVALID_ARGUMENT', `${field} is not valid. ${issue?.message}`);
}

/** Unity's names are bare, whatever they hold. Backticks are needed only around a part with a dot or a backtick. */
export function targetNamed(kind: Target['kind'], text: string): Target {
  const parts = containersOf(kind).length + 1;
  if (parts === 1) return { kind, name: [text] };
  const name = text.includes('`') ? parseName(text) : text.split('.');
  if (name.length === parts) return { kind, name };
  const form = [...containersOf(kind), kind].join('.').toLowerCase();
  throw new WeirError('INVALID_ARGUMENT', `The full name of a ${kind.toLowerCase()} has the form ${form}`);
}
