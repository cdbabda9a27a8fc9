import { WeirError } from '#lib/errors';
import { describe, formatName } from '#lib/expr';
import {
  describeGround,
  describeMaskProblem,
  explainPrivilege,
  labelOf,
  policyLabelOf,
  type Privilege,
  type Subject,
} from '#lib/policy';
import { Views } from '../access/views.js';
import type { World } from '../state/world.js';

/** Why a principal gets what it gets of a table, a sentence to a line. */
export function explain(
  world: World,
  subject: Subject,
  tableId: string,
  privilege: Privilege = 'SELECT',
): string[] {
  const lines =
    subject.kind === 'RECIPIENT'
      ? explainShares(world, subject, tableId)
      : explainGrants(world, subject, tableId, privilege);
  if (privilege !== 'SELECT') return lines;
  try {
    const { parts, masks } = new Views(world).decide(tableId, subject);
    for (const { policy, excepted, predicate } of parts) {
      const columns = masks
        .filter(({ policies }) => policies.some(({ id }) => id === policy.id))
        .map(({ column }) => formatName(column.path));
      const part = excepted
        ? `excepts ${subject.name}`
        : predicate
          ? `asks for ${describe(predicate)}`
          : `covers ${columns.join(', ') || 'nothing'}`;
      lines.push(`The ${policyLabelOf(policy)} ${part}.`);
    }
    return [
      ...lines,
      ...masks.flatMap((mask) => describeMaskProblem(mask) ?? []),
      ...(parts.length === 0 ? ['No filter or mask applies.'] : []),
    ];
  } catch (error) {
    if (error instanceof WeirError) return [...lines, `${error.problem}.`];
    throw error;
  }
}

function explainGrants(world: World, subject: Subject, tableId: string, wanted: Privilege): string[] {
  const needs = explainPrivilege(world.access(subject, world.object(tableId)), wanted);
  return [
    ...(subject.active ? [] : [`${subject.name} is disabled.`]),
    ...needs.map(({ held, privilege, on, grounds }) => {
      const why = grounds.map(describeGround).join('; ') || 'no grant names it';
      return `${subject.name} ${held ? 'has' : 'lacks'} ${privilege} on ${labelOf(on)}: ${why}.`;
    }),
  ];
}

function explainShares(world: World, subject: Subject, tableId: string): string[] {
  const shares = world.sharingsOf(tableId).map(({ shareId }) => world.object(shareId));
  const names = shares.filter((share) => world.access(subject, share).can('SELECT')).map(({ name }) => name);
  return [
    `${subject.name} reads the table through ${names.length > 0 ? `share ${names.join(', ')}` : 'no share'}.`,
  ];
}
