import { didYouMean, hasCode, WeirError } from '#lib/errors';
import { formatName, parseScalar, Types } from '#lib/expr';
import type { Securable, Subject } from '#lib/policy';
import { Powers } from '../access/powers.js';
import { extentOf, type Reading } from '../access/reading.js';
import { Readings } from '../access/readings.js';
import { CLEAR, HIDDEN, LEVELS } from '../access/treatments.js';
import type { Document } from '../reading/folder.js';
import { EXPECTATION } from '../reading/format.js';
import { partsOf, type Names } from '../reading/names.js';
import { isEmpty, type Text, type YamlNode } from '../yaml/node.js';
import { locate } from '../yaml/problems.js';
import type { Check } from './check.js';
import { explain } from './explain.js';
import { readSamples, visibleRows, type Engine, type Sample } from './samples.js';

interface Expectation {
  readonly outcome: 'denied' | 'allowed' | 'unrestricted';
  readonly columns?: readonly string[] | undefined;
  /** Each as "column: mask". */
  readonly masks?: readonly string[] | undefined;
  readonly rows?: readonly string[] | undefined;
}

const BUILT_IN = /^(hide|null|redact|hash|last)(?=$|\()/i;

const listed = (items: readonly string[]): string => items.join(', ') || 'none';

/** One check for each cell of a document's matrix of tables or views and principals. */
export function readMatrix(document: Document, names: Names): Check[] {
  const { yaml, world } = names;
  const samples = readSamples(document.samples, names);
  const readings = new Readings(world, timeOf(document.now, names));
  const powers = new Powers(world, []);
  const sampleOf = (id: string): Sample => {
    const sample = samples.get(id);
    if (sample) return sample;
    throw new WeirError(
      'NOT_FOUND',
      "A filter reads a mapping table that has no rows under this document's samples",
    );
  };

  const sampleBehind = ({ id }: Securable): Sample | undefined =>
    world
      .tablesBehind(id)
      .map((each) => samples.get(each))
      .find(Boolean);

  const failuresOf = async (
    table: Securable,
    subject: Subject,
    expected: Expectation,
    engine: Engine,
  ): Promise<string[]> => {
    const reading = powers.of(table.id, subject).includes('SELECT') && readings.of(table.id, subject);
    if (expected.outcome === 'denied') return reading ? ['Expected to be denied, but may read.'] : [];
    if (!reading) return ['Expected to read, but is denied.'];
    const [masks, extent, [first]] = [masksOf(reading), extentOf(reading), reading.tables];
    if (reading.form === 'unknown' && (expected.columns ?? expected.masks))
      return ['The view reads changes or an earlier version, so its columns and masks cannot be told.'];
    if (expected.outcome === 'unrestricted' && (extent !== 'ALL' || masks.length > 0))
      return [`Expected to be unrestricted, but gets ${reading.rows}, with masks: ${listed(masks)}.`];
    const isSampled = expected.rows && extent !== 'NONE';
    if (isSampled && first?.pickedBy !== undefined)
      return [
        `Samples cannot tell which rows a view's ${reading.form === 'scan' ? 'LIMIT or OFFSET' : 'query'} leaves.`,
      ];
    const sample = sampleBehind(table);
    const rows = isSampled && sample && first ? await visibleRows(first, sample, sampleOf, engine) : [];
    return [
      ...differences('columns', expected.columns, topColumnsOf(reading)),
      ...differences('masks', expected.masks, masks),
      ...differences('rows', expected.rows, rows),
    ];
  };

  return yaml.entries(document.tests).flatMap(([tableName, cells]) => {
    const table = testedObject(tableName, names);
    const sample = table && sampleBehind(table);
    return yaml.entries(cells).flatMap(([name, cell]): Check[] => {
      const principal = names.principal(name);
      const expected = table && expectationOf(cell, table, sample, names);
      if (!table || !principal || !expected) return [];
      const subject = world.roster.subject(principal);
      const run: Check['run'] = async (engine) => {
        const failures = await failuresOf(table, subject, expected, engine).catch((error: unknown) => {
          if (hasCode(error, 'NOT_FOUND')) return [error.message];
          throw error;
        });
        return failures.length > 0 ? { failures, explanation: explain(world, subject, table.id) } : undefined;
      };
      return [{ suite: table.fullName, name: principal.name, location: locate(name), run }];
    });
  });
}

/** What a view gives tells of its tables' policies, so testing it takes MANAGE on them too. */
function testedObject(name: Text, names: Names): Securable | undefined {
  const { world, yaml } = names;
  const object = names.tableOrView(name);
  if (!object) return undefined;
  names.requireManage(object);
  if (!world.tablesBehind(object.id).every((id) => names.manages(world.object(id))))
    return yaml.error(
      name,
      'Testing a view needs MANAGE on every table that it reads',
      'Test it in a folder that manages them.',
    );
  if (world.givesRows(object.id) && !world.hasTextOf(object.id))
    return yaml.error(
      name,
      'The snapshot holds no text of this view',
      'Make a new one with `weir policy snapshot FILE`.',
    );
  return object;
}

function timeOf(node: YamlNode | undefined, { yaml }: Names): Date {
  const written = yaml.text(node);
  const micros = written && parseScalar(Types.timestamp, written.text);
  if (written && typeof micros !== 'bigint')
    yaml.error(written, `${written.text} is not a time`, 'Write it like 2024-05-01 12:00:00.');
  return typeof micros === 'bigint' ? new Date(Number(micros / 1000n)) : new Date();
}

function expectationOf(
  cell: YamlNode,
  table: Securable,
  sample: Sample | undefined,
  names: Names,
): Expectation | undefined {
  const { yaml } = names;
  if (isEmpty(cell) || (cell.kind === 'mapping' && cell.entries.length === 0))
    return yaml.error(
      cell,
      'This test expects nothing',
      'Write denied, allowed or unrestricted, or give columns, masks or rows.',
    );
  if (cell.kind !== 'mapping') {
    const outcome = yaml.choice(cell, ['denied', 'allowed', 'unrestricted']);
    return outcome && { outcome };
  }
  const { columns, masks, rows } = yaml.fields(cell, EXPECTATION);
  const nameOf = (written: Text): string =>
    formatName(
      (table.kind === 'VIEW' ? viewColumn(table, written, names) : names.column(table, written)?.[1]) ?? [
        written.text,
      ],
    );
  const maskOf = (node: YamlNode): string => (isEmpty(node) ? 'NULL' : (yaml.text(node)?.text.trim() ?? ''));
  return {
    outcome: 'allowed',
    columns: columns && yaml.texts(columns).map(nameOf),
    masks:
      masks &&
      yaml
        .entries(masks)
        .map(
          ([column, mask]) =>
            `${nameOf(column)}: ${maskOf(mask).replace(BUILT_IN, (word) => word.toUpperCase())}`,
        ),
    rows: rows && rowsOf(rows, sample, names),
  };
}

function viewColumn(view: Securable, written: Text, { world, yaml }: Names): string[] | undefined {
  const [first = '', ...nested] = yaml.attempt(written, () => partsOf(written.text)) ?? [];
  const known = world.viewRow(view.id)?.query?.fields.map(({ name }) => name) ?? [];
  const name = known.find((each) => each.toLowerCase() === first.toLowerCase());
  if (name !== undefined) return [name, ...nested];
  const advice = didYouMean(first, known) ?? `Choose from ${listed(known)}.`;
  return yaml.error(written, `${view.fullName} has no column ${written.text}`, advice);
}

function rowsOf(node: YamlNode, sample: Sample | undefined, { yaml }: Names): readonly string[] | undefined {
  if (!sample?.rows.length)
    return yaml.error(node, 'The table has no sample rows in this document', 'Add some under samples.');
  if (node.kind === 'text' && (node.text === 'all' || node.text === 'none'))
    return node.text === 'all' ? sample.names : [];
  return yaml.texts(node).map((name) => {
    if (!sample.names.includes(name.text))
      yaml.error(
        name,
        `No sample row is named ${name.text}`,
        didYouMean(name.text, sample.names) ?? `Choose from ${listed(sample.names)}.`,
      );
    return name.text;
  });
}

function topColumnsOf({ columns }: Reading): string[] {
  return [...columns].flatMap(([name, { level }]) =>
    level > HIDDEN.level && partsOf(name).length === 1 ? name : [],
  );
}

/** Those that have a mask of their own, not the fields inside them. Of a view, all that are not as they are stored. */
function masksOf({ form, columns, tables }: Reading): string[] {
  const altered = [...columns].flatMap(([name, { level }]) => (level < LEVELS.stored ? name : []));
  const masked =
    form === 'table'
      ? tables[0]!.decision.masks.map(({ column }) => formatName(column.path))
      : altered.filter((name) => !altered.some((outer) => name.startsWith(`${outer}.`)));
  return masked.map((name) => `${name}: ${(columns.get(name) ?? CLEAR).label.replace(/^HIDDEN$/, 'HIDE')}`);
}

function differences(
  what: string,
  expected: readonly string[] | undefined,
  actual: readonly string[],
): string[] {
  if (!expected) return [];
  const missing = expected.filter((item) => !actual.includes(item));
  const extra = actual.filter((item) => !expected.includes(item));
  return [
    ...(missing.length > 0 ? [`Expected ${what} are missing: ${listed(missing)}.`] : []),
    ...(extra.length > 0 ? [`Other ${what} are there: ${listed(extra)}.`] : []),
  ];
}
