import { WeirError } from '#lib/errors';
import { column, type Expr, type Field, fieldAt, formatName, type Scope } from '#lib/expr';
import type { Column } from '../../engine/layer.js';
import { startsWith } from '../definition/leaves.js';
import { resolveColumn } from '../rows/assignments.js';

export interface MergeSide {
  readonly columns: readonly Column[];
  /** What may stand before one of its columns, such as an alias. */
  readonly qualifiers: readonly (readonly string[])[];
}

export interface MergeSides {
  readonly target?: MergeSide | undefined;
  readonly source?: MergeSide | undefined;
}

/** Resolves names to columns whose paths begin with `target` or `source`. A side that is left out cannot be named. */
export function mergeScope(given: MergeSides): Scope {
  const sides = (['target', 'source'] as const).flatMap((name) => {
    const side = given[name];
    const fields = side?.columns.map(({ name: own, type }): Field => ({ name: own, type, nullable: true }));
    return side && fields ? [{ name, fields, qualifiers: side.qualifiers }] : [];
  });
  const find = (side: (typeof sides)[number], names: readonly string[]): Expr[] => {
    if (!fieldAt(side.fields, names)) return [];
    const { path, field } = resolveColumn(side.fields, names);
    return [column([side.name, ...path], field.type)];
  };
  return {
    // Only for suggestions: every name that these could match is resolved below.
    fields: sides.flatMap(({ fields }) => fields),
    resolveColumn(parts) {
      const qualified = sides.flatMap((side) =>
        side.qualifiers
          .filter((prefix) => startsWith(parts, prefix))
          .flatMap((prefix) => find(side, parts.slice(prefix.length)))
          .slice(0, 1),
      );
      const found = qualified.length > 0 ? qualified : sides.flatMap((side) => find(side, parts));
      if (found.length < 2) return found[0];
      throw new WeirError(
        'INVALID_ARGUMENT',
        `${formatName(parts)} could be a column of the target or of the source`,
        {
          suggestion: "Put the table's name or alias before it.",
        },
      );
    },
  };
}
