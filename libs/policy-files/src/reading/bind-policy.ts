import { bindNewExpression, tagKeysUsedBy, type Securable } from '#lib/policy';
import { parseExpression } from '#lib/sql';
import { policyOf } from '../state/policy-row.js';
import type { PolicyRow } from '../state/state.js';
import { placeWithin, type Text } from '../yaml/node.js';
import type { Draft } from './draft.js';
import { resolveExpression } from './resolve-expression.js';

/** Checks a new or changed policy's expression, and binds its names as the server will. */
export function bindPolicy(
  draft: Draft,
  on: Securable,
  row: PolicyRow,
  written: Text,
): PolicyRow | undefined {
  const { yaml, world } = draft;
  const { expression } = row;
  if (expression === null) return row;
  const bound = yaml.attempt(
    ({ position }) => (row.mask === 'REDACT' ? written : placeWithin(written, position)),
    (): PolicyRow => {
      const parsed = parseExpression(row.mask === 'REDACT' ? expression : written.text);
      const isFilter = row.kind === 'ROW FILTER';
      const { syntax, setting } = resolveExpression(draft, on, parsed, written, { subqueries: isFilter });
      const table = on.kind === 'TABLE' ? world.table(on.id) : undefined;
      return {
        ...row,
        names: bindNewExpression(syntax, isFilter ? 'filter' : 'mask', { ...setting, table }),
      };
    },
    'Correct the expression: docs/expressions.md has the language.',
  );
  for (const key of bound
    ? tagKeysUsedBy({ ...policyOf(bound, on), withTags: [], when: null, matchColumns: null })
    : [])
    draft.tag(key, written);
  return bound;
}
