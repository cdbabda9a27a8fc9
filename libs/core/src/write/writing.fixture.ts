import { existsSync, readdirSync } from 'node:fs';
import { type Field } from '#lib/expr';
import {
  type DeltaTable,
  type LakehouseOptions,
  type NewTable,
  readChanges,
  readRows,
  toObjects,
} from '../index.js';
import { useTables } from '../read/tables.fixture.js';

export const FEED = { 'delta.enableChangeDataFeed': 'true' };

export function useWriting(options: LakehouseOptions = {}) {
  const tables = useTables(options);
  const create = (fields: Field[], more: Partial<NewTable> = {}) =>
    tables.lakehouse.createTable(tables.newPath(), { fields, ...more });
  return { ...tables, create };
}

export const byId = <Row extends Record<string, unknown>>(rows: Row[]) =>
  rows.sort((a, b) => Number(a.id) - Number(b.id));

export async function read(table: DeltaTable, version?: number, outsideRoots?: string[]) {
  const snapshot = await table.snapshot(version === undefined ? undefined : { version });
  return byId(await toObjects(readRows(snapshot, { outsideRoots })));
}

export const idsOf = async (table: DeltaTable) => (await read(table)).map(({ id }) => id);

/** The changes of one version, each as its type and its values. */
export async function changesAt(table: DeltaTable, version: number) {
  const rows = await toObjects((await readChanges(table, { from: version, to: version })).read());
  return rows.map((row) => [row._change_type, ...Object.values(row).slice(0, -3)].join(' ')).sort();
}

/** Every file in the table's folder, its log aside. */
export function dataFiles({ location }: DeltaTable) {
  const folder = new URL(location);
  return (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile() && !entry.parentPath.includes('_delta_log'))
    .map(({ name }) => name)
    .sort();
}

export async function actionsAt(table: DeltaTable, version: number) {
  const actions = [];
  for await (const commit of table.commits(version, version)) actions.push(...commit.actions);
  return actions;
}

export const filesOf = async (table: DeltaTable) => [...(await table.snapshot()).files()];
