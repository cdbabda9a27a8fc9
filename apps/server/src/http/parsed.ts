import type { z } from 'zod';
import { WeirError } from '#lib/errors';

/** Checks a body or a query string. The message names the field and never quotes a value. */
export function parsed<T>(schema: z.ZodType<T>, given: unknown): T {
  const result = schema.safeParse(given);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const field = issue?.path.length ? `The field ${issue.path.join('.')}` : 'The request body';
  throw new WeirError('INVALID_ARGUMENT', `${field} is not valid. ${issue?.message}`);
}
