import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { hasCode } from '#lib/errors';
import { evaluate, literal, rewrite, Types, type Expr, type Scalar } from '#lib/expr';
import { Access, decide, explainPrivilege, lookupAnswer, lookupQuery } from '#lib/policy';
import type { Decision, GovernedTable, Privilege, Subject } from '#lib/policy';
import { grantsFor, holds, mayRead, maySee, PRIVILEGES_ON } from '../reference/privileges.js';
import { filtersOn, isAlternative } from '../reference/reach.js';
import { viewOf, type View } from '../reference/view.js';
import { cellAt, chainOf, tablesOf, type Row, type World } from '../reference/world.js';
import { withConditions } from './random-conditions.fixture.js';
import { randomWorld } from './random-world.fixture.js';
import { Coverage, seeds } from './random.fixture.js';
import { rowOf, valueOf } from './typed-rows.fixture.js';
import { WorldFacts } from './world-facts.fixture.js';

const SEEDS = seeds(400, 2000);
const hash = (text: string) => `hash of ${text}`;

/** Much quicker than `expect` where the two agree. */
function expectSame(actual: unknown, expected: unknown, about: string) {
  if (isDeepStrictEqual(actual, expected)) return;
  expect(actual, about).toStrictEqual(expected);
}

function valueOn(row: Row, expr: Expr) {
  const read = (path: readonly string[]) => valueOf(cellAt(row, path.join('.')));
  const hashed = rewrite(expr, (node) => {
    if (node.kind !== 'keyedHash') return undefined;
    const text = evaluate(node.operand, read);
    return literal(Types.string, text === null ? null : hash(text as string));
  });
  return evaluate(hashed, read);
}

/** Undefined where reads are refused. */
function decisionOf(
  world: World,
  table: GovernedTable,
  subject: Subject,
  viewer?: Subject,
): Decision | undefined {
  try {
    const decision = decide({
      subject,
      viewer,
      tables: [table],
      shape: table.shape,
      now: new Date(0),
      revision: 0,
    });
    const answers = decision.lookups.map((lookup) => {
      const { where, select } = lookupQuery(lookup);
      const found = world.mapping.filter((row) => valueOn(row, where) === true);
      const rows = found.map((row) => select.map((expr) => valueOn(row, expr) as Scalar));
      return [lookup, lookupAnswer(lookup, rows)] as const;
    });
    return decision.withAnswers(new Map(answers));
  } catch (error) {
    if (hasCode(error, 'POLICY_UNBOUND') || (viewer && hasCode(error, 'PERMISSION_DENIED'))) return undefined;
    throw error;
  }
}

function served({ predicate, view }: Decision, rows: readonly Row[]): Row[] {
  const fields = view.map(({ field }) => field);
  return rows
    .filter((row) => valueOn(row, predicate) === true)
    .map((row) =>
      rowOf(
        fields,
        view.map(({ expr }) => valueOn(row, expr)),
      ),
    );
}

test('privileges, visibility and their grounds agree with the reference model', () => {
  const coverage = new Coverage(['reads', 'sees but does not read', 'does not see', 'an owner is denied']);
  for (const seed of SEEDS) {
    const world = randomWorld(seed);
    const facts = new WorldFacts(world);
    for (const user of world.users) {
      const subject = facts.subject(user);
      for (const securable of world.securables) {
        const about = `seed ${seed}: ${user.name} on ${securable.name}`;
        const access = new Access(subject, facts.securable(securable.name), facts.grants);
        const privileges: Privilege[] = [...PRIVILEGES_ON[securable.kind], 'MANAGE', 'BROWSE'];
        expectSame(
          privileges.filter((privilege) => access.holds(privilege)),
          privileges.filter((privilege) => holds(world, user, privilege, securable)),
          about,
        );
        expectSame(access.visible, maySee(world, user, securable), about);
        if (securable.kind !== 'TABLE') continue;
        const reads = mayRead(world, user, securable);
        expectSame(access.can('SELECT'), reads, about);
        expectSame(
          explainPrivilege(access, 'SELECT').map(({ held, grounds }) => ({
            held,
            grounds: grounds
              .filter(({ kind }) => kind !== 'OWNER')
              .map(({ kind, privilege, on, via }) => [kind, privilege, on.fullName, via.at(-1)].join())
              .sort(),
          })),
          chainOf(world, securable).map((level) => {
            const needed = level.kind === 'TABLE' ? 'SELECT' : `USE ${level.kind}`;
            const grounds = grantsFor(world, user, needed, level).map(({ effect, privilege, on, to }) =>
              [effect, privilege, on, to].join(),
            );
            return { held: holds(world, user, needed, level), grounds: grounds.sort() };
          }),
          about,
        );
        coverage.note(reads ? 'reads' : access.visible ? 'sees but does not read' : 'does not see', true);
        coverage.note('an owner is denied', access.facts.owner && !access.holds('SELECT'));
      }
    }
  }
  expect(coverage.missed).toEqual([]);
});

test('decisions give the rows and values of the reference model, and previews no more than both sides see', () => {
  const coverage = new Coverage([
    'unbound',
    'some rows are hidden',
    'several alternatives',
    'conflict',
    'misfit',
    'reads a masked column',
    'equal fingerprints',
    'a preview is narrowed',
  ]);
  for (const seed of SEEDS) {
    const world = seed % 3 === 2 ? withConditions(randomWorld(seed), seed) : randomWorld(seed);
    const facts = new WorldFacts(world);
    for (const table of tablesOf(world)) {
      const governed = facts.table(table);
      const rows = table.commits.flat();
      const byFingerprint = new Map<string, Row[]>();
      let viewer: { subject: Subject; view: View } | undefined;
      for (const user of world.users) {
        const about = `seed ${seed}: ${user.name} reading ${table.name}`;
        const subject = facts.subject(user);
        const view = viewOf(world, user, table);
        const decision = decisionOf(world, governed, subject);
        expectSame(decision === undefined, view.unbound.length > 0, about);
        coverage.note('unbound', !decision);
        if (!decision) continue;

        const expected = rows.filter(view.shows).map((row) => view.mask(row, hash));
        expectSame(
          decision.view.map(({ field }) => field.name),
          view.columns,
          about,
        );
        expectSame(served(decision, rows), expected, about);
        if (!decision.restricted) expectSame(expected, rows, about);
        const { fingerprint } = decision;
        coverage.note('equal fingerprints', decision.restricted && byFingerprint.has(fingerprint));
        expectSame(byFingerprint.get(fingerprint) ?? expected, expected, about);
        byFingerprint.set(fingerprint, expected);

        const preview = viewer && decisionOf(world, governed, subject, viewer.subject);
        if (viewer && preview) {
          const both = rows.filter(view.shows).filter(viewer.view.shows);
          const limits = [view, viewer.view].map((side) => both.map((row) => side.mask(row, hash)));
          const shown = served(preview, rows);
          expectSame(shown.length, both.length, about);
          shown.forEach((row, index) =>
            expectWithin(
              row,
              limits.map((limit) => limit[index]!),
              both[index]!,
              about,
            ),
          );
          coverage.note('a preview is narrowed', both.length < expected.length);
        }
        viewer ??= { subject, view };

        coverage.note('some rows are hidden', expected.length > 0 && expected.length < rows.length);
        for (const { because } of view.treatments.values()) if (because) coverage.note(because, true);
      }
      const alternatives = filtersOn(world, table).filter((filter) => isAlternative(filter, table));
      coverage.note('several alternatives', alternatives.length > 1);
    }
  }
  expect(coverage.missed).toEqual([]);
});

/** Each value is NULL or what one side gets, and is the raw value only if both sides get that. */
function expectWithin(shown: Row, sides: readonly Row[], raw: Row, about: string) {
  for (const [name, cell] of Object.entries(shown)) {
    const cells = sides.map((side) => side[name]);
    expectSame(cells.includes(undefined), false, `${about}: ${name} is hidden from one side`);
    if (cell === null) continue;
    if (typeof cell === 'object') {
      expectSame(cells.includes(null), false, about);
      expectWithin(cell, cells as Row[], raw[name] as Row, about);
      continue;
    }
    const altered = cells.filter((side) => side !== raw[name]);
    expectSame(
      cells.includes(cell) && altered.every((side) => side === cell),
      true,
      `${about}: ${name} is ${cell}`,
    );
  }
}
