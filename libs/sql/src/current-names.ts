import { functionNameOf, Types, type Syntax } from '#lib/expr';
import { takesParameters } from './parse.js';
import type { Statement } from './statement.js';

const MAY_CALL = /current_(catalog|schema|database)/i;

/** Gives `current_catalog()` and `current_schema()` their values, in a statement that runs at once and is not stored. */
export function withCurrentNames(
  statement: Statement,
  { catalog, schema }: { readonly catalog?: string | undefined; readonly schema?: string | undefined },
): Statement {
  if (!takesParameters(statement) || !MAY_CALL.test(statement.text)) return statement;
  const values = new Map([
    ['current_catalog', catalog ?? null],
    ['current_schema', schema ?? null],
  ]);
  const replaced = (part: unknown): unknown => {
    if (Array.isArray(part)) return part.map(replaced);
    if (typeof part !== 'object' || part?.constructor !== Object) return part;
    const node = part as Syntax;
    const name =
      node.kind === 'call' && node.args.length === 0 && !node.over ? functionNameOf(node.name) : '';
    const value = values.get(name);
    if (value === undefined)
      return Object.fromEntries(Object.entries(part).map(([key, each]) => [key, replaced(each)]));
    return {
      kind: 'literal',
      type: Types.string,
      value,
      standsFor: `${name}()`,
      position: node.position,
    } satisfies Syntax;
  };
  return replaced(statement) as Statement;
}
