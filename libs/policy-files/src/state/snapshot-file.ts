import { createHash } from 'node:crypto';
import { WeirError } from '#lib/errors';
import type { Drift } from '../plan/plan.js';
import type { State, ViewRow } from './state.js';

const FORMAT = 2;
/** That of release 0.1.0, in which a view has one source and there are no functions. */
const FIRST_FORMAT = 1;

/** What validating, testing and planning need in place of a server. */
export interface Snapshot {
  readonly takenAt: string;
  readonly state: State;
  readonly drift: readonly Drift[];
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex');
}

export function writeSnapshot({ takenAt, state, drift }: Snapshot): string {
  // A field's metadata can quote values, in comments and defaults, and no decision reads it.
  const [tables, views]: unknown[] = JSON.parse(
    JSON.stringify([state.tables, state.views], (key, value: unknown) =>
      key === 'metadata' ? undefined : value,
    ),
  );
  const content = { takenAt, state: { ...state, tables, views }, drift };
  return `${JSON.stringify({ weirSnapshot: FORMAT, checksum: digestOf(content), ...content })}\n`;
}

export function readSnapshot(text: string, name: string): Snapshot {
  const refuse = (why: string): WeirError =>
    new WeirError('INVALID_ARGUMENT', `${name} ${why}`, {
      suggestion: 'Make a new one with `weir policy snapshot FILE`.',
    });
  let parsed: Snapshot & { weirSnapshot?: unknown; checksum?: unknown };
  try {
    parsed = { ...JSON.parse(text) };
  } catch {
    throw refuse('is not a whole JSON file');
  }
  const { weirSnapshot, checksum, takenAt, state, drift } = parsed;
  if (weirSnapshot === undefined) throw refuse('is not a snapshot of Weir');
  if (weirSnapshot !== FORMAT && weirSnapshot !== FIRST_FORMAT)
    throw refuse('was made by another version of Weir');
  if (checksum !== digestOf({ takenAt, state, drift })) throw refuse('was changed after it was made');
  return { takenAt, state: weirSnapshot === FORMAT ? state : upgraded(state), drift };
}

function upgraded(state: State): State {
  const views = state.views.map(({ baseId, ...view }: ViewRow & { baseId?: string | null }) => ({
    ...view,
    sources: baseId ? [{ id: baseId }] : null,
  }));
  return { ...state, views, functions: [] };
}
