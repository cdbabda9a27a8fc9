import { formatName, walkSyntax } from '#lib/expr';
import { ColumnTree, pathKey } from '../columns/column.js';
import { hasTag } from '../tags/tag-set.js';
import type { TableVersion } from './checked-policy.js';
import type { GovernedTable, KnownColumn } from './governed-table.js';
import { isPlainlyAbsent } from './lost-columns.js';
import { expressionOf, type Policy } from './policy.js';
import { columnTagsNamedBy, maskedColumns, policyApplies } from './reach.js';

export interface LostColumn {
  readonly name: string;
  /** Given only where just one column is newer, or has its name. */
  readonly likelyName: string | undefined;
}

export function rebindStatement(table: GovernedTable, lost: KnownColumn): string {
  const { name, likelyName } = namesOf(table, lost);
  return statement(table.securable.fullName, name, likelyName);
}

/** The column that a policy needs and the table has lost. It is for stewards, since either name may be hidden. */
export function columnLostBy(policy: Policy, version: TableVersion): LostColumn | undefined {
  const lost = lostColumnOf(policy, version);
  return lost && namesOf(version.table, lost);
}

function namesOf({ shape, columns }: GovernedTable, lost: KnownColumn): LostColumn {
  const taken = new Set(columns.map(({ successorId }) => successorId));
  const seen = new Map(columns.map(({ id, firstSeen }) => [id, firstSeen]));
  // The first read after the rename meets a column that the catalog has not seen.
  const isNewer = (since?: KnownColumn['firstSeen']): boolean =>
    since?.deltaId !== lost.firstSeen.deltaId || since.version > lost.firstSeen.version;
  const newer = new ColumnTree(shape.fields).all.filter(
    ({ id, path }) => !taken.has(id) && path.length === lost.path.length && isNewer(seen.get(id)),
  );
  const namesake = newer.find(({ path }) => pathKey(path) === pathKey(lost.path));
  const heir = namesake ?? (newer.length === 1 ? newer[0] : undefined);
  return { name: formatName(lost.path), likelyName: heir && formatName(heir.path) };
}

function statement(table: string, from = '<old name>', to = '<new name>'): string {
  return `ALTER TABLE ${table} REBIND COLUMN ${from} TO ${to}`;
}

/** For a policy that does not bind. Undefined unless it needs a column that the table has lost. */
export function rebindAdvice(
  policy: Policy,
  version: TableVersion,
  audience: 'reader' | 'steward',
): string | undefined {
  const { table } = version;
  const lost = lostColumnOf(policy, version);
  if (!lost) return undefined;
  // Either name may be that of a hidden column.
  const hides = (other: Policy): boolean =>
    other.kind === 'COLUMN MASK' && other.mask.kind === 'HIDE' && policyApplies(other, table);
  const isSecret = audience === 'reader' && table.policies.some(hides);
  return `If an engine renamed the column, a steward can run: ${isSecret ? statement(table.securable.fullName) : rebindStatement(table, lost)}`;
}

function lostColumnOf(policy: Policy, { table, shape, tree }: TableVersion): KnownColumn | undefined {
  // An old version or a clone may lack a column that the table still has.
  if (shape.deltaId !== table.shape.deltaId || shape.version < table.shape.version) return undefined;
  const expression = expressionOf(policy);
  const masked = policy.kind === 'COLUMN MASK' ? maskedColumns(policy, table) : [];
  const bound = expression?.names.columns?.map(([, id]) => id) ?? [];
  const named = new Set<string>();
  if (expression && !expression.names.columns)
    walkSyntax(expression.syntax, (node) => {
      if (node.kind === 'name') named.add(pathKey(node.parts)).add(pathKey(node.parts.slice(1)));
    });
  return table.columns.find(
    (column) =>
      !column.successorId &&
      !tree.byId(column.id) &&
      ((masked.includes(column) && !isPlainlyAbsent(column, table, shape, tree)) ||
        bound.includes(column.id) ||
        named.has(pathKey(column.path)) ||
        columnTagsNamedBy(policy).some((condition) => hasTag(column.tags, condition))),
  );
}
