import { type Field, formatScalar } from '#lib/expr';
import { decodePath } from '#lib/storage';
import { sqlField, sqlString } from '../engine/sql-text.js';
import type { StringMap } from '../log/actions.js';
import type { StoredField, StoredType } from '../read/stored-type.js';
import { partitionValueOf } from '../schema/partition-value.js';
import { physicalNameOf } from '../schema/schema-json.js';
import type { TableSchema } from '../schema/table-schema.js';
import { indexOfStep, isStored, type Step, stepsOf, unknownPaths } from './column-paths.js';
import { foldSql, type SubjectValues } from './subject-values.js';

/** Whom an erasure is about: the rows in which one of the columns has one of the values. */
export interface DataSubject {
  /** Paths of physical names in lower case, through `element` of an array and `value` of a map. They may be dropped. */
  readonly columns: readonly (readonly string[])[];
  /** Compared with a cell's text. A whole number also matches as a decimal or a double. */
  readonly values: SubjectValues;
  /** The columns that hold the subject's keys, such as a customer's id. A row with one of the `values` there goes too. */
  readonly keys?:
    { readonly columns: DataSubject['columns']; readonly values?: SubjectValues | undefined } | undefined;
}

/** A near match differs from a value only in case, surrounding space or Unicode form, and is no match. */
export type Likeness = 'match' | 'near';

const FRACTIONAL = /^(DECIMAL|DOUBLE)/;

/** Recognises a subject in cells and partition values. */
export class SubjectTest {
  readonly values: SubjectValues;
  /** For the keys that are followed. Each value counts only in its own columns. */
  readonly ofKeys: SubjectTest | undefined;
  private readonly paths: readonly (readonly Step[])[];
  private readonly topNames: ReadonlySet<string>;
  private readonly schemaNames: ReadonlySet<string>;

  /** Refuses a column in which an equal value need not mean the same subject. */
  constructor(
    readonly subject: DataSubject,
    readonly schema: TableSchema,
  ) {
    this.values = subject.values;
    const { columns = [], values } = subject.keys ?? {};
    this.ofKeys = values && columns.length > 0 ? new SubjectTest({ columns, values }, schema) : undefined;
    this.paths = subject.columns.map((path) => stepsOf(path, schema));
    this.topNames = new Set(subject.columns.flatMap((path) => (path.length === 1 ? path : [])));
    this.schemaNames = new Set(
      schema.fields.flatMap((field) => [field.name, physicalNameOf(field)]).map((name) => name.toLowerCase()),
    );
  }

  /**
   * A condition on a row of these columns, which is never NULL. A file that lacks a searched column may store
   * it under an earlier name, so its columns that the schema does not know are searched too.
   */
  sql(fields: readonly StoredField[], columnSql: (index: number) => string, likeness: Likeness): string {
    const tests = this.ofKeys ? [this, this.ofKeys] : [this];
    const condition = (wanted: Likeness): string => {
      const each = tests.map((test) => {
        const isComplete = test.paths.every((path) => test.isPartition(path) || isStored(path, fields));
        return test.anySql(fields, columnSql, wanted, !isComplete);
      });
      return `(${each.join(' OR ')})`;
    };
    return likeness === 'match' ? condition('match') : `(${condition('near')} AND NOT ${condition('match')})`;
  }

  /**
   * Whether a row has one of the values themselves, whatever its keys. Its keys will cost other tables rows, so
   * unknown columns count only in a file that has none of the searched ones.
   */
  valueSql(fields: readonly StoredField[], columnSql: (index: number) => string): string {
    const hasOne = this.paths.some((path) => isStored(path, fields));
    return this.anySql(fields, columnSql, 'match', !hasOne);
  }

  inPartition(texts: StringMap, likeness: Likeness = 'match'): boolean {
    return this.hasValueInPartition(texts, likeness) || (this.ofKeys?.inPartition(texts, likeness) ?? false);
  }

  hasValueInPartition(texts: StringMap, likeness: Likeness = 'match'): boolean {
    const typed = this.schema.partitionFields.some((field) => {
      if (!this.topNames.has(physicalNameOf(field).toLowerCase())) return false;
      const value = partitionValueOrNull(texts, field);
      if (value === null || field.type.kind === 'string') return false;
      const text = typeof value === 'number' ? String(value) : formatScalar(field.type, value);
      return this.isValue(text, likeness) || this.isValue(text.replace(/\.0+$/, ''), likeness);
    });
    return typed || Object.entries(texts).some(([name, text]) => this.isCell(name, text, likeness));
  }

  get searchesPartition(): boolean {
    return this.paths.some((path) => this.isPartition(path)) || (this.ofKeys?.searchesPartition ?? false);
  }

  get hasNearMatches(): boolean {
    return this.values.near.size > 0 || (this.ofKeys?.hasNearMatches ?? false);
  }

  /** Such as `customer=7`, as it stands in a URL. */
  isFolderName(encoded: string): boolean {
    const cell = cellInFolderName(encoded);
    return (
      cell !== undefined && (this.isCell(...cell, 'match') || (this.ofKeys?.isFolderName(encoded) ?? false))
    );
  }

  /** A top-level name that the schema lacks, which may be an earlier name of a searched column. */
  isUnknown(name: string): boolean {
    return this.paths.length > 0 && !this.schemaNames.has(name.toLowerCase());
  }

  private anySql(
    fields: readonly StoredField[],
    columnSql: (index: number) => string,
    likeness: Likeness,
    withUnknown: boolean,
  ): string {
    const paths = withUnknown ? [...this.paths, ...unknownPaths(fields, this.schema.fields)] : this.paths;
    const tests = paths.map(([step, ...rest]) => {
      const index = indexOfStep(fields, step!);
      return index < 0 ? 'false' : this.holdsSql(columnSql(index), fields[index]!.type, rest, likeness);
    });
    return `coalesce(${tests.join(' OR ') || 'false'}, false)`;
  }

  private isCell(name: string, text: string | null, likeness: Likeness): boolean {
    const isSearched = this.topNames.has(name.toLowerCase()) || this.isUnknown(name);
    return text !== null && isSearched && this.isValue(text, likeness);
  }

  private isValue(text: string, likeness: Likeness): boolean {
    return likeness === 'match' ? this.values.matches(text) : this.values.isNear(text);
  }

  private isPartition([step]: readonly Step[]): boolean {
    return this.schema.partitionFields.some((field) => physicalNameOf(field).toLowerCase() === step?.name);
  }

  private holdsSql(
    sql: string,
    type: StoredType,
    path: readonly Step[],
    likeness: Likeness,
    depth = 0,
  ): string {
    const [step, ...rest] = path;
    const item = `item${depth}`;
    const any = (list: string, inner: StoredType): string =>
      `len(list_filter(${list}, lambda ${item}: ${this.holdsSql(item, inner, rest, likeness, depth + 1)})) > 0`;
    switch (type.kind) {
      case 'scalar':
        return step ? 'false' : this.equalsSql(sql, type.name, likeness);
      case 'array':
        return !step || step.name === 'element' ? any(sql, type.element) : 'false';
      case 'map':
        return step?.name === 'value' ? any(`map_values(${sql})`, type.value) : 'false';
      case 'struct': {
        const field = step && type.fields[indexOfStep(type.fields, step)];
        if (!field) return 'false';
        return this.holdsSql(sqlField(sql, field.engineName), field.type, rest, likeness, depth);
      }
    }
  }

  private equalsSql(sql: string, stored: string, likeness: Likeness): string {
    const { exact, folded, near } = this.values;
    const text = stored === 'BLOB' ? `try(decode(${sql}))` : `CAST(${sql} AS VARCHAR)`;
    const forms = FRACTIONAL.test(stored) ? [text, `regexp_replace(${text}, '[.]0+$', '')`] : [text];
    const isFreeText = stored === 'BLOB' || stored === 'VARCHAR';
    const isIn = (form: string, values: ReadonlySet<string>): string[] =>
      values.size > 0 ? [`${form} IN (${[...values].map(sqlString).join(', ')})`] : [];
    const tests = forms.flatMap((form) => [
      ...(likeness === 'match' ? isIn(form, exact) : []),
      ...isIn(isFreeText ? foldSql(form) : form, likeness === 'match' ? folded : near),
    ]);
    return `(${tests.join(' OR ') || 'false'})`;
  }
}

export function cellInFolderName(encoded: string): [name: string, text: string] | undefined {
  const [name = '', ...value] = decodePath(encoded).split('=');
  return value.length > 0 ? [decodePath(name), decodePath(value.join('='))] : undefined;
}

/** A file from before the table was replaced may have values of another type. */
export function partitionValueOrNull(texts: StringMap, field: Field): ReturnType<typeof partitionValueOf> {
  try {
    return partitionValueOf(texts, field);
  } catch {
    return null;
  }
}
