import { WeirError } from '#lib/errors';
import { describe, formatName } from '#lib/expr';
import {
  describeGround,
  describeMaskProblem,
  explainPrivilege,
  labelOf,
  policyLabelOf,
  type Decision,
  type Privilege,
  type Subject,
} from '#lib/policy';
import { Powers } from '../access/powers.js';
import { Readings } from '../access/readings.js';
import type { World } from '../state/world.js';

/** Why a principal gets what it gets of a table or a view, a sentence to a line. */
export function explain(
  world: World,
  subject: Subject,
  id: string,
  privilege: Privilege = 'SELECT',
): string[] {
  const lines =
    subject.kind === 'RECIPIENT'
      ? explainShares(world, subject, id)
      : explainGrants(world, subject, id, privilege);
  if (privilege !== 'SELECT') return lines;
  if (!world.givesRows(id)) return [...lines, 'Weir cannot run the view.'];
  const readings = new Readings(world);
  try {
    const decisions = world.tablesBehind(id).map((tableId) => readings.decide(tableId, subject));
    if (!world.tableRow(id)) lines.push(...explainView(world, readings, subject, id));
    const told = decisions.flatMap((decision) => explainDecision(decision, subject));
    return [...lines, ...(told.length > 0 ? told : ['No filter or mask applies.'])];
  } catch (error) {
    if (error instanceof WeirError) return [...lines, `${error.problem}.`];
    throw error;
  }
}

function explainDecision({ parts, masks }: Decision, subject: Subject): string[] {
  const lines: string[] = [];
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
  return [...lines, ...masks.flatMap((mask) => describeMaskProblem(mask) ?? [])];
}

function explainView(world: World, readings: Readings, subject: Subject, id: string): string[] {
  const reading = readings.of(id, subject);
  if (!reading) return [`The view needs a column that has changed, or that is hidden from ${subject.name}.`];
  const isStopped =
    world.access(subject, world.object(id)).can('SELECT') &&
    !new Powers(world, []).of(id, subject).includes('SELECT');
  return isStopped
    ? [`What the view rests on is denied to ${subject.name}, or a view's owner may not read it.`]
    : [`The view gives ${subject.name} ${reading.rows}.`];
}

function explainGrants(world: World, subject: Subject, id: string, wanted: Privilege): string[] {
  const needs = explainPrivilege(world.access(subject, world.object(id)), wanted);
  return [
    ...(subject.active ? [] : [`${subject.name} is disabled.`]),
    ...needs.map(({ held, privilege, on, grounds }) => {
      const why = grounds.map(describeGround).join('; ') || 'no grant names it';
      return `${subject.name} ${held ? 'has' : 'lacks'} ${privilege} on ${labelOf(on)}: ${why}.`;
    }),
  ];
}

function explainShares(world: World, subject: Subject, tableId: string): string[] {
  const open = new Powers(world, []).openSharings(tableId, subject);
  const names = open.map(({ shareId }) => world.object(shareId).name);
  return [
    `${subject.name} reads the table through ${names.length > 0 ? `share ${names.join(', ')}` : 'no share'}.`,
  ];
}
