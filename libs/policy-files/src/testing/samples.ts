import { didYouMean } from '#lib/errors';
import {
  canEvaluate,
  evaluate,
  parseScalar,
  typeName,
  type DataType,
  type Expr,
  type Field,
  type Scalar,
  type Value,
} from '#lib/expr';
import { Decision, lookupAnswer, lookupQuery } from '#lib/policy';
import type { TableReading } from '../access/reading.js';
import type { Names } from '../reading/names.js';
import { isEmpty, type YamlNode } from '../yaml/node.js';
import type { ValueReader } from '../yaml/values.js';

type Row = readonly Value[];

/** Rows that stand in for a table's. A column that a row leaves out is NULL. */
export interface Sample {
  readonly fields: readonly Field[];
  readonly names: readonly string[];
  readonly rows: readonly Row[];
}

/** Gives the value of each expression on each row, as the engine of real reads does. */
export type Engine = (
  fields: readonly Field[],
  rows: readonly Row[],
  select: readonly Expr[],
) => Promise<Row[]>;

/** By table id. Rows in a list are named 1, 2 and so on. */
export function readSamples(node: YamlNode | undefined, names: Names): Map<string, Sample> {
  const { yaml, world } = names;
  const samples = new Map<string, Sample>();
  for (const [name, body] of yaml.entries(node)) {
    const table = names.object('TABLE', name);
    if (!table) continue;
    names.requireColumns(table);
    const { fields } = world.table(table.id).shape;
    const named =
      body.kind === 'list'
        ? body.items.map((row, index) => [String(index + 1), row] as const)
        : yaml.entries(body).map(([key, row]) => [key.text, row] as const);
    samples.set(table.id, {
      fields,
      names: named.map(([key]) => key),
      rows: named.map(([, row]) => rowOf(fields, row, yaml)),
    });
  }
  return samples;
}

function rowOf(fields: readonly Field[], node: YamlNode, yaml: ValueReader): Row {
  const row = fields.map((): Value => null);
  for (const [key, value] of yaml.entries(node)) {
    const index = fields.findIndex(({ name }) => name.toLowerCase() === key.text.toLowerCase());
    const known = fields.map(({ name }) => name);
    if (index >= 0) row[index] = valueOf(fields[index]!.type, value, yaml);
    else
      yaml.error(
        key,
        `There is no column ${key.text}`,
        didYouMean(key.text, known) ?? `Choose from ${known.join(', ')}.`,
      );
  }
  return row;
}

function valueOf(type: DataType, node: YamlNode, yaml: ValueReader): Value {
  if (isEmpty(node)) return null;
  if (type.kind === 'struct') return rowOf(type.fields, node, yaml);
  if (type.kind === 'array')
    return (node.kind === 'list' ? node.items : [node]).map((item) => valueOf(type.element, item, yaml));
  if (type.kind === 'map')
    return yaml
      .entries(node)
      .map(([key, item]) => [valueOf(type.key, key, yaml), valueOf(type.value, item, yaml)]);
  const written = yaml.text(node);
  if (!written) return null;
  return (
    parseScalar(type, written.text) ??
    yaml.error(
      node,
      `${written.text} is not a value of the type ${typeName(type)}`,
      'Write it as you would between quotes in SQL.',
    ) ??
    null
  );
}

/** The names of the sample's rows that the reading holds. Each mapping table needs a sample too. */
export async function visibleRows(
  { predicate, decision: { masks, view, parts, revision } }: TableReading,
  sample: Sample,
  mappingOf: (tableId: string) => Sample,
  engine: Engine,
): Promise<string[]> {
  const decision = new Decision(predicate, masks, view, parts, revision);
  const answers = new Map<Decision['lookups'][number], Expr>();
  for (const lookup of decision.lookups) {
    const { where, select } = lookupQuery(lookup);
    const rows = await valuesOn(mappingOf(lookup.tableId), [where, ...select], engine);
    answers.set(
      lookup,
      lookupAnswer(
        lookup,
        rows.filter(([passes]) => passes === true).map((row) => row.slice(1) as Scalar[]),
      ),
    );
  }
  const passes = await valuesOn(sample, [decision.withAnswers(answers).predicate], engine);
  return sample.names.filter((_, index) => passes[index]?.[0] === true);
}

async function valuesOn({ fields, rows }: Sample, select: readonly Expr[], engine: Engine): Promise<Row[]> {
  if (rows.length > 0 && !select.every(canEvaluate)) return engine(fields, rows, select);
  return rows.map((row) => select.map((expr) => evaluate(expr, (path) => valueAt(fields, row, path))));
}

function valueAt(fields: readonly Field[], row: Row, [name, ...nested]: readonly string[]): Value {
  const index = fields.findIndex((field) => field.name === name);
  const [type, value = null] = [fields[index]?.type, row[index]];
  return nested.length > 0 && value !== null && type?.kind === 'struct'
    ? valueAt(type.fields, value as Row, nested)
    : value;
}
