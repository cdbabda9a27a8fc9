import { isDeepStrictEqual } from 'node:util';
import type { View } from '../reference/view.js';
import type { Row, Table } from '../reference/world.js';
import { randomRow } from './random-world.fixture.js';
import type { Random } from './random.fixture.js';

const ATTEMPTS = 12;

/** The table with other hidden rows, and other values under its masks. The reader should notice nothing. */
export function withOtherSecrets(random: Random, table: Table, view: View, names: readonly string[]): Table {
  const another = () => randomRow(random, table.columns, names);
  const looksOf = (row: Row) => (view.shows(row) ? view.mask(row, (text) => `#${text}`) : undefined);
  const disguised = (row: Row): Row => {
    let current = row;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const [name, cell] = random.pick(Object.entries(another()));
      const changed = { ...current, [name]: cell };
      if (isDeepStrictEqual(looksOf(changed), looksOf(row))) current = changed;
    }
    return current;
  };
  const commits = table.commits.map((rows) => {
    // One row stays in each commit, so that versions keep their numbers.
    const kept = rows.filter((row, index) => index === 0 || view.shows(row)).map(disguised);
    return [...kept, ...random.several(0, 5, another).filter((row) => !view.shows(row))];
  });
  return { ...table, commits };
}

/** Among them, expressions that would fail on some values if anything could. */
export function probesOf(table: string, conditions: readonly string[]): string[] {
  return [
    `SELECT * FROM ${table}`,
    `SELECT * FROM ${table} VERSION AS OF 1`,
    `SELECT count(*) FROM ${table}`,
    `SELECT age FROM ${table} ORDER BY age DESC LIMIT 2 OFFSET 1`,
    `SELECT dept FROM ${table} WHERE CAST(dept AS INT) > 0 OR 1 / age > 0 OR age * 9223372036854775807 > 0`,
    `SELECT emial FROM ${table}`,
    ...conditions.map((condition) => `SELECT count(*) FROM ${table} WHERE ${condition}`),
    `EXPLAIN SELECT * FROM ${table} WHERE ${conditions[0]}`,
    `DESCRIBE ${table}`,
    `DESCRIBE DETAIL ${table}`,
    `DESCRIBE HISTORY ${table}`,
  ];
}

/** Differs between any two tables, whatever they hold. */
export const INCIDENTAL = new Set(['id', 'timestamp', 'created_at', 'last_modified']);
