import { truthOf, valueOf, type Context } from './evaluate.js';
import { referencesOf, sqlOf, type Term } from './expression.js';
import { isExcepted, masksOn, resolve } from './reach.js';
import type { Cell, Column, Mask, Masking, Table, User, World } from './world.js';

/** What becomes of one column for one reader. */
export interface Treatment {
  readonly masking: Masking;
  /** Why it is not simply the mask as written. */
  readonly because?: 'conflict' | 'misfit' | 'reads a masked column';
}

export function masksFor(world: World, user: User, table: Table, column: Column): Mask[] {
  return masksOn(world, table, column).filter((mask) => !isExcepted(world, user, mask));
}

export function treatmentOf(
  world: World,
  table: Table,
  column: Column,
  context: Context,
): Treatment | undefined {
  const treatments = masksFor(world, context.user, table, column).map(({ masking }): Treatment => {
    if (!fits(masking, column)) return { masking: { kind: 'NULL' }, because: 'misfit' };
    if (masking.kind !== 'EXPRESSION') return { masking };
    const others = referencesOf(masking.term).flatMap((reference) => resolve(table, reference, column) ?? []);
    const leaks = others.some((other) => other !== column && isMasked(world, context.user, table, other));
    return leaks ? { masking: { kind: 'NULL' }, because: 'reads a masked column' } : { masking };
  });
  if (new Set(treatments.map(({ masking }) => meaningOf(masking, context))).size <= 1) return treatments[0];
  const hidden = treatments.some(({ masking }) => masking.kind === 'HIDE');
  return { masking: { kind: hidden ? 'HIDE' : 'NULL' }, because: 'conflict' };
}

export function applyMasking(
  masking: Masking,
  cell: Cell,
  context: Context,
  hash: (text: string) => string,
): Cell {
  switch (masking.kind) {
    case 'HIDE':
    case 'NULL':
      return null;
    case 'REDACT':
      return masking.constant ?? '[REDACTED]';
    case 'HASH':
      return cell === null ? null : hash(cell as string);
    case 'LAST': {
      if (cell === null) return null;
      const letters = [...(cell as string)];
      const starred = letters.length <= masking.count ? letters.length : letters.length - masking.count;
      return '*'.repeat(starred) + letters.slice(starred).join('');
    }
    case 'EXPRESSION':
      return valueOf(masking.term, context);
  }
}

function fits(masking: Masking, column: Column): boolean {
  if (masking.kind === 'HIDE' || masking.kind === 'NULL') return true;
  return column.type === (masking.kind === 'EXPRESSION' ? masking.type : 'string');
}

/** A mask on a struct covers its fields. */
function isMasked(world: World, user: User, table: Table, column: Column): boolean {
  const holders = [column, ...table.columns.filter(({ fields }) => fields.includes(column))];
  return holders.some((holder) => masksFor(world, user, table, holder).length > 0);
}

/** Equal for masks that do the same to this reader. */
function meaningOf(masking: Masking, context: Context): string {
  if (masking.kind === 'REDACT') return sqlOf({ op: 'literal', value: masking.constant ?? '[REDACTED]' });
  if (masking.kind === 'EXPRESSION') return sqlOf(branchFor(masking.term, context));
  return masking.kind === 'LAST' ? `LAST(${masking.count})` : masking.kind;
}

function branchFor(term: Term, context: Context): Term {
  if (term.op !== 'case' || referencesOf(term.when).length > 0) return term;
  return branchFor(truthOf(term.when, context) === true ? term.yes : term.no, context);
}
