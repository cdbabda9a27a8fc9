import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { typeName } from '#lib/expr';
import {
  checkMask,
  ColumnTree,
  expressionOf,
  findingsOn,
  groupsNamedIn,
  isAlternative,
  policyApplies,
  policyLabelOf,
  type Policy,
  type Subject,
  type TableShape,
} from '#lib/policy';
import { formatName } from '#lib/sql';
import { denied } from '../access/refusals.js';
import { sentence } from '../namespace/target.js';
import type { RegisteredTable } from '../tables/registered-table.js';
import { TableStore } from '../tables/table-store.js';
import { maskedColumnsReadBy } from './masked-reads.js';
import { RestrictedWriters } from './restricted-writers.js';

const MAX_LISTED = 10;

function listOf(names: readonly string[]): string {
  const more = names.length - MAX_LISTED;
  return `${names.slice(0, MAX_LISTED).join(', ')}${more > 0 ? ` and ${more} more` : ''}`;
}

/** Tries a policy that was just saved on every table that it reaches, before the change commits. */
@Injectable()
export class PolicyReview {
  constructor(
    private readonly writers: RestrictedWriters,
    private readonly tables: TableStore,
  ) {}

  /** Resolves to warnings, and throws where the policy may not stand. */
  async review(
    author: Subject,
    policy: Policy,
    { replaces, shape }: { replaces: boolean; shape?: TableShape | undefined },
  ): Promise<string[]> {
    const problems: string[] = [];
    const reached: string[] = [];
    let onlyWidens = false;
    for await (const stored of this.tables.inBatches(
      await this.tables.idsUnder(policy.on, policy.withTags[0]?.key),
    )) {
      const table = shape ? { ...stored, shape } : stored;
      if (!policyApplies(policy, table)) continue;
      requireUnmaskedReads(author, policy, table);
      requireFittingExpression(policy, table);
      reached.push(table.securable.id);
      const widens = widening(policy, table);
      onlyWidens = widens.length > 0 && !replaces;
      problems.push(
        ...widens,
        ...findingsOn(table)
          .filter(({ policies }) => policies.some(({ id }) => id === policy.id))
          .map(({ message }) => message),
      );
    }

    const label = sentence(policyLabelOf(policy));
    const writers = onlyWidens ? [] : await this.writers.of(policy, reached);
    const unknownGroups = unknownGroupsOf(policy);
    return [
      ...problems.slice(0, MAX_LISTED),
      ...(problems.length > MAX_LISTED
        ? [`SHOW FINDINGS lists ${problems.length - MAX_LISTED} more problems.`]
        : []),
      ...(reached.length === 0 ? [`${label} matches nothing yet.`] : []),
      ...(unknownGroups.length > 0
        ? [`No group is named ${listOf(unknownGroups)} yet, so is_member() is FALSE for it.`]
        : []),
      ...(writers.length > 0
        ? [
            `${label} also restricts these writers: ${listOf(writers)}. Name a group in EXCEPT to keep pipelines free.`,
          ]
        : []),
    ];
  }
}

function unknownGroupsOf(policy: Policy): string[] {
  const expression = expressionOf(policy);
  const bound = new Map(expression?.names.groups);
  return expression ? groupsNamedIn(expression.syntax).filter((name) => !bound.has(name)) : [];
}

function widening(policy: Policy, table: RegisteredTable): string[] {
  const others = table.policies.filter((other) => isAlternative(other) && other.id !== policy.id);
  if (!isAlternative(policy) || others.length === 0) return [];
  const names = listOf(others.map(({ name }) => name));
  return [
    `Row filter ${policy.name} widens access: a row is visible if it passes this filter or ${names}. Make it RESTRICTIVE to require both.`,
  ];
}

function requireUnmaskedReads(author: Subject, policy: Policy, table: RegisteredTable): void {
  const [path] = maskedColumnsReadBy(policy, table, author, () => true);
  if (!path) return;
  throw denied(
    table.securable,
    `The ${policy.kind.toLowerCase()} reads ${formatName(path)} of ${table.securable.fullName}, which is masked for ${author.name}`,
    "Its author must see that column unmasked, for instance through the mask's EXCEPT.",
  );
}

/** An expression written for one column is a mistake if it has another type. Elsewhere a misfit gives NULL. */
function requireFittingExpression(policy: Policy, table: RegisteredTable): void {
  if (policy.kind !== 'COLUMN MASK' || policy.columnId === undefined || policy.mask.kind !== 'EXPRESSION')
    return;
  const [checked] = checkMask(policy, {
    table,
    shape: table.shape,
    tree: new ColumnTree(table.shape.fields),
  });
  if (checked?.effect.kind !== 'unfit') return;
  const { path, field } = checked.column;
  throw new WeirError(
    'TYPE_MISMATCH',
    `The mask must be of the type of ${formatName(path)}, which is ${typeName(field.type)}`,
    {
      position: policy.mask.expression.syntax.position,
      suggestion: `Wrap it in CAST(… AS ${typeName(field.type)}).`,
    },
  );
}
