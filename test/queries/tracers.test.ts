import { expect, test } from 'vitest';
import { tablesIn, Types, type Field } from '#lib/expr';
import { checkQuery, ColumnFlow, type Source } from '#lib/query';
import { parseDataFlow, parseStatements, revealsValues, traceDataFlow, type Usage } from '#lib/sql';
import { RESULTS, SETUP } from './results.cases.js';
import { TPCH_QUERIES } from './tpch.fixture.js';

// Other engines' SQL is traced by its names, and what Weir runs by its checked tree. Masks must follow both alike.

const PREFIXES = {
  region: 'r',
  nation: 'n',
  supplier: 's',
  customer: 'c',
  part: 'p',
  partsupp: 'ps',
  orders: 'o',
  lineitem: 'l',
};

function tpchFields(prefix: string): Field[] {
  return [...new Set(TPCH_QUERIES.join(' ').match(new RegExp(`\\b${prefix}_[a-z]+`, 'g')))].map((name) => {
    const isNumber = /key|size|qty|quantity|price|discount|tax|acctbal|cost|shippriority/.test(name);
    return {
      name,
      nullable: true,
      type: name.endsWith('date') ? Types.date : isNumber ? Types.long : Types.string,
    };
  });
}

const TABLES = new Map<string, readonly Field[]>([
  ...Object.entries(PREFIXES).map(([name, prefix]) => [name, tpchFields(prefix)] as const),
  ...parseStatements(SETUP).flatMap((each) =>
    each.kind === 'createTable' ? [[each.name[0]!, each.columns!] as const] : [],
  ),
]);
const NAMES = [...TABLES.keys()];

type Used = Usage & { column: string };
interface Traced {
  columns: Used[][];
  rows: Used[];
}

function byNames(sql: string, targetColumns?: string[]): Traced {
  const { columns, rows, notes } = traceDataFlow(parseDataFlow(sql).statements[0]!, {
    columnsOf: ({ name }) => TABLES.get(name.at(-1)!)?.map((field) => field.name),
    targetColumns,
  });
  expect(notes).toEqual([]);
  const used = (origins: typeof rows): Used[] =>
    origins.map((origin) => ({ ...origin, column: [origin.table.name.at(-1), ...origin.path].join('.') }));
  return { columns: columns.map(({ origins }) => used(origins)), rows: used(rows) };
}

function byTree(sql: string): Traced {
  const [statement] = parseStatements(sql);
  if (statement?.kind !== 'select') throw new Error('Not a query');
  const { query } = statement;
  const sources = new Map(
    tablesIn(query).map((table) => {
      const source: Source = {
        kind: 'table',
        table: NAMES.indexOf(table.name.at(-1)!),
        name: ['q', 'r', table.name.at(-1)!],
      };
      return [table, source];
    }),
  );
  const { relation, columns } = checkQuery(
    { query, sources },
    [...TABLES.values()].map((fields) => ({ fields, restricted: false })),
    { user: 'ana', attributes: new Map(), groups: new Set(), now: new Date(0) },
    'write',
  );
  const flow = new ColumnFlow(relation);
  const used = (origins: typeof flow.choosing): Used[] =>
    origins.map((origin) => ({ ...origin, column: [NAMES[origin.table], ...origin.path].join('.') }));
  return { columns: columns.map(({ id }) => used(flow.originsOf(id))), rows: used(flow.choosing) };
}

/** The two may differ on whether a value that passes an implicit cast is a copy, and on where an indirect use is put. */
function summaryOf({ columns, rows }: Traced) {
  const names = (all: Used[]): string[] => [...new Set(all.map(({ column }) => column))].sort();
  return {
    revealed: columns.map((origins) => names(origins.filter(revealsValues))),
    computedFrom: columns.map((origins) => names(origins.filter(({ use }) => use !== 'INDIRECT'))),
    used: names([...columns.flat(), ...rows]),
  };
}

/** Only types tell which columns these have, so the table that they fill must name them. */
const NEED_TYPES = new Map([
  ['SELECT * EXCEPT (m, s.a), s.* FROM odd', ['s', 'a', 'b']],
  ['SELECT * FROM posexplode(array(5, 6))', ['pos', 'col']],
]);

test.each([...RESULTS.map(([sql]) => sql), ...TPCH_QUERIES].filter((sql) => !NEED_TYPES.has(sql)))(
  'both tracers agree on %s',
  (sql) => expect(summaryOf(byNames(sql))).toEqual(summaryOf(byTree(sql))),
);

test.each([...NEED_TYPES])('both tracers agree on %s, down to whole columns', (sql, columns) => {
  const whole = (traced: Traced): string[][] =>
    summaryOf(traced).revealed.map((names) => [
      ...new Set(names.map((name) => name.split('.', 2).join('.'))),
    ]);
  expect(whole(byNames(sql, columns))).toEqual(whole(byTree(sql)));
});
