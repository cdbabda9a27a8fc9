import type { GroupingSyntax, SelectSyntax, Syntax } from '#lib/expr';
import type { Operands } from '../expressions/operands.js';
import type { Cursor } from '../reading/cursor.js';
import { seesAlias } from './lookahead.js';

/** What follows GROUP BY. */
export function groupBy(cursor: Cursor, operands: Operands): SelectSyntax['groupBy'] {
  const { kind, key } = cursor.peek(1);
  const endsAfterOne =
    kind === 'end' || key === ';' || key === ')' || (kind === 'word' && !seesAlias(cursor, 1));
  if (endsAfterOne && cursor.skip('ALL')) return 'all';

  const keys = (): readonly Syntax[] => {
    if (cursor.skip('( )')) return [];
    const syntax = operands.expression();
    return syntax.kind === 'tuple' ? syntax.operands : [syntax];
  };
  const listOf = <T>(read: () => T): T[] =>
    cursor.nested(() => cursor.parenthesized(() => cursor.list(read)));
  const item = (): GroupingSyntax => {
    if (cursor.sees('ROLLUP (') && cursor.next()) return { kind: 'rollup', groups: listOf(keys) };
    if (cursor.sees('CUBE (') && cursor.next()) return { kind: 'cube', groups: listOf(keys) };
    return cursor.skip('GROUPING SETS')
      ? { kind: 'sets', items: listOf(item) }
      : { kind: 'keys', keys: keys() };
  };
  const items = cursor.list(item);
  const groups = items.flatMap((each) => (each.kind === 'keys' ? [each.keys] : []));
  if (groups.length < items.length) return items;
  if (cursor.skip('WITH ROLLUP')) return [{ kind: 'rollup', groups }];
  if (cursor.skip('WITH CUBE')) return [{ kind: 'cube', groups }];
  return cursor.skip('GROUPING SETS')
    ? [{ kind: 'sets', items: listOf(item), listed: groups.flat() }]
    : items;
}
