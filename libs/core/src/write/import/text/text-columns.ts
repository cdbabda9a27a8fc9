import { didYouMean } from '#lib/errors';
import { type Field, formatName, Types } from '#lib/expr';
import { indexOfColumn } from '../../../engine/layer.js';
import type { Check, Problem } from './text-file.js';

/** The columns that a file is matched against. */
export interface Expected {
  /** Those that it may hold, in order. */
  readonly fields: readonly Field[];
  /** Those of them that it must hold. */
  readonly required: readonly Field[];
  /** Whether any other becomes a new text column. */
  readonly takesOthers: boolean;
  /** Whether the statement lists the columns. */
  readonly isListed: boolean;
}

/** SQL for a value of a column's type, and the checks that must pass before it is used. */
export interface Reading {
  readonly value: string;
  readonly checks: readonly Check[];
}

/** A file's rows, checked: `values` are expressions over the query in `rows`, one for each field. */
export interface TextRows {
  readonly fields: readonly Field[];
  readonly values: readonly string[];
  readonly rows: string;
}

const LONGEST_QUOTED_NAME = 60;

export function fieldNamed(fields: readonly Field[], name: string): Field | undefined {
  return fields[indexOfColumn(fields, name)] ?? fields[indexOfColumn(fields, name.trim())];
}

/** The field that a header's cell or a key stands for, or else the problem. */
export function matchName({ fields, takesOthers, isListed }: Expected, name: string): Field | Problem {
  const field = fieldNamed(fields, name);
  if (field) return field;
  if (takesOthers && name.trim() !== '') return { name: name.trim(), type: Types.string, nullable: true };
  const names = fields.map((each) => each.name);
  return {
    code: 'UNKNOWN_COLUMN',
    text: `${formatName([name.trim().slice(0, LONGEST_QUOTED_NAME)])} is no column ${isListed ? 'in the list' : 'of the table'}`,
    suggestion: didYouMean(name.trim(), names) ?? `The columns are ${names.join(', ')}.`,
  };
}

export function missingColumn({ required }: Expected, found: readonly Field[]): Problem | undefined {
  const missing = required.filter((field) => !found.includes(field)).map(({ name }) => formatName([name]));
  if (missing.length === 0) return undefined;
  return {
    text: `the column ${missing.join(' and the column ')} is missing`,
    suggestion: 'To leave it NULL, list the columns to load: COPY INTO t (a, b) FROM ….',
  };
}

export function givenTwice(name: string): Problem {
  return { text: `the column ${formatName([name])} is given twice` };
}

export function requiredValue({ name, nullable, metadata }: Field, value: string): Check[] {
  if (nullable || metadata?.['delta.generationExpression'] !== undefined) return [];
  const text = `${formatName([name])} has no value, and the column is NOT NULL`;
  return [{ code: 'CONSTRAINT_VIOLATED', when: `${value} IS NULL`, text }];
}
