import { cpSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Types } from '#lib/expr';
import { Random } from '../../../../test/properties/random.fixture.js';
import type { DeltaTable, Lakehouse } from '../index.js';
import { field, ID, struct } from '../read/tables.fixture.js';
import { byId } from './writing.fixture.js';

/** `tag` is there only in the versions that have the column. */
export type Row = { id: number; p: string | null; s: { n: number | null }; tag?: string | null };

const FIELDS = [ID, field('p', Types.string), field('s', struct(field('n', Types.integer)))];
const PARTS = ['a', 'b c', '100%/é', null];
export const OPERATIONS = [
  'append',
  'delete',
  'update',
  'merge',
  'overwrite',
  'optimize',
  'restore',
  'addColumn',
] as const;

/** Random operations on a table, and on a plain list of rows that says what each version must hold. */
export class Model {
  /** By version. */
  readonly versions: { rows: Row[]; hasTag: boolean }[] = [{ rows: [], hasTag: false }];
  readonly steps: string[] = [];
  private rows: Row[] = [];
  private hasTag = false;
  private nextId = 1;

  private constructor(
    readonly table: DeltaTable,
    private readonly random: Random,
  ) {}

  static async start(
    lakehouse: Lakehouse,
    location: string,
    seed: number,
    properties: Record<string, string>,
  ) {
    const partitionColumns = seed % 2 === 0 ? ['p'] : [];
    const all = { 'delta.checkpointInterval': '3', ...properties };
    const table = await lakehouse.createTable(location, {
      fields: FIELDS,
      partitionColumns,
      properties: all,
    });
    return new Model(table, new Random(seed));
  }

  /** Gives the version, and the number of rows that the model says were affected. */
  async step() {
    const name = this.rows.length < 3 ? 'append' : this.random.pick(OPERATIONS);
    this.steps.push(name);
    const [result, expectedCount] = await this[name]();
    if (result.committed) this.versions.push({ rows: byId([...this.rows]), hasTag: this.hasTag });
    return { result, expectedCount };
  }

  get current() {
    return byId([...this.rows]);
  }

  private newRow(id = this.nextId++): Row {
    const n = this.random.pick([null, 0, 1, 2, 3, 4]);
    return { id, p: this.random.pick(PARTS), s: { n }, ...(this.hasTag && { tag: `t${id}` }) };
  }

  private newRows() {
    return Array.from({ length: this.random.pick([1, 3, 6]) }, () => this.newRow());
  }

  private condition(): [string, (row: Row) => boolean] {
    const [{ id }, n] = [this.random.pick(this.rows), this.random.pick([0, 1, 2, 3])];
    return this.random.pick<[string, (row: Row) => boolean]>([
      [`id <= ${id}`, (row) => row.id <= id],
      [`id % 3 = ${n}`, (row) => row.id % 3 === n],
      [`NOT (s.n > ${n})`, ({ s }) => s.n !== null && s.n <= n],
      ["p <> 'a'", ({ p }) => p !== null && p !== 'a'],
      [`p IS NULL OR id = ${id}`, (row) => row.p === null || row.id === id],
    ]);
  }

  async append() {
    const rows = this.newRows();
    this.rows = [...this.rows, ...rows];
    return [await this.table.append(rows), rows.length] as const;
  }

  async delete() {
    const [where, test] = this.condition();
    const count = this.rows.filter(test).length;
    this.rows = this.rows.filter((row) => !test(row));
    return [await this.table.delete({ where }), count] as const;
  }

  async update() {
    const [where, test] = this.condition();
    const moves = this.random.chance(0.5);
    const count = this.rows.filter(test).length;
    this.rows = this.rows.map((row) =>
      test(row) ? { ...row, s: { n: row.id % 5 }, p: moves ? 'a' : row.p } : row,
    );
    return [
      await this.table.update({ where, set: { 's.n': 'id % 5', ...(moves && { p: "'a'" }) } }),
      count,
    ] as const;
  }

  async overwrite() {
    const [where, test] = this.random.pick([this.condition(), [undefined, () => true] as const]);
    const rows = this.newRows().filter(test);
    this.rows = [...this.rows.filter((row) => !test(row)), ...rows];
    return [await this.table.overwrite(rows, { where }), rows.length] as const;
  }

  async merge() {
    const known = this.random.some(this.rows, 0.3);
    const source = [...known.map(({ id }) => this.newRow(id)), ...this.newRows()];
    const [when, test] = this.random.pick([this.condition(), ['false', () => false] as const]);
    const partner = new Map(source.map((row) => [row.id, row]));
    const inserted = source.slice(known.length).filter(({ s }) => s.n !== null);
    const kept = this.rows.filter((row) =>
      partner.has(row.id) ? partner.get(row.id)!.s.n !== 0 : !test(row),
    );
    const count = inserted.length + this.rows.filter((row) => partner.has(row.id) || test(row)).length;
    this.rows = [...kept.map((row) => partner.get(row.id) ?? row), ...inserted];
    const result = await this.table.merge({
      source,
      on: 'target.id = source.id',
      matched: [
        { when: 'source.s.n = 0', action: 'delete' },
        { action: 'update', set: '*' },
      ],
      notMatched: [{ when: 's.n IS NOT NULL', values: '*' }],
      notMatchedBySource: when === 'false' ? [] : [{ when, action: 'delete' }],
    });
    return [result, count] as const;
  }

  async optimize() {
    const options = this.random.pick([{}, { zorderBy: ['id', 's.n'], targetFileBytes: 700 }]);
    return [await this.table.optimize(options), 0] as const;
  }

  async restore() {
    const version = this.random.pick([...this.versions.keys()]);
    ({ rows: this.rows, hasTag: this.hasTag } = this.versions[version]!);
    return [await this.table.restore({ version }), 0] as const;
  }

  async addColumn() {
    if (this.hasTag) return this.update();
    this.hasTag = true;
    this.rows = this.rows.map((row) => ({ ...row, tag: null }));
    return [await this.table.alter([{ kind: 'addColumn', field: field('tag', Types.string) }]), 0] as const;
  }
}

/** Copies a local table, with nothing in its log but the checkpoint of one version and the files in `kept`. */
export function copyWithCheckpointOnly(
  table: DeltaTable,
  version: number,
  target: string,
  kept: string[] = [],
) {
  cpSync(fileURLToPath(table.location), target, { recursive: true });
  const names = ['checkpoint.parquet', ...kept].map(
    (suffix) => `${String(version).padStart(20, '0')}.${suffix}`,
  );
  for (const name of readdirSync(join(target, '_delta_log'))) {
    if (!names.includes(name)) rmSync(join(target, '_delta_log', name));
  }
  return target;
}
