import { MAPPING_TABLE, type MAPPING_COLUMNS, type Scalar } from './world.js';

export type ColumnReference =
  | { readonly op: 'column'; readonly path: string }
  | { readonly op: 'tagged'; readonly key: string; readonly value: string | null };

export type Term =
  | ColumnReference
  | { readonly op: 'literal'; readonly value: Scalar }
  | { readonly op: 'mapped'; readonly column: keyof typeof MAPPING_COLUMNS }
  | { readonly op: 'user' }
  | { readonly op: 'attribute'; readonly key: string }
  | { readonly op: 'upper' | 'length'; readonly of: Term }
  | { readonly op: '+' | '-' | '%' | '||' | 'coalesce'; readonly left: Term; readonly right: Term }
  | { readonly op: 'case'; readonly when: Condition; readonly yes: Term; readonly no: Term };

export type Comparison = '=' | '<>' | '<' | '<=' | '>' | '>=' | '<=>';

export type Condition =
  | { readonly op: 'constant'; readonly value: boolean }
  | { readonly op: Comparison; readonly left: Term; readonly right: Term }
  | { readonly op: 'isNull' | 'member'; readonly of: Term }
  | { readonly op: 'startsWith'; readonly of: Term; readonly prefix: string }
  | { readonly op: 'between'; readonly of: Term; readonly low: Term; readonly high: Term }
  | { readonly op: 'in'; readonly of: Term; readonly negated: boolean; readonly list: readonly Scalar[] }
  | {
      readonly op: 'inMapping';
      readonly of: Term;
      readonly negated: boolean;
      readonly select: Term;
      readonly where?: Condition;
    }
  | { readonly op: 'exists'; readonly where: Condition }
  | { readonly op: 'not'; readonly of: Condition }
  | { readonly op: 'AND' | 'OR'; readonly left: Condition; readonly right: Condition };

export type Expression = Term | Condition;

/** The expression and everything inside it. */
export function partsOf(expression: Expression): Expression[] {
  const children = Object.values(expression).filter((value): value is Expression => value?.op !== undefined);
  return [expression, ...children.flatMap(partsOf)];
}

export function referencesOf(expression: Expression): ColumnReference[] {
  return partsOf(expression).filter((part) => part.op === 'column' || part.op === 'tagged');
}

export function literalSql(value: Scalar): string {
  if (typeof value === 'string') return `'${value.replaceAll(/['\\]/g, '\\$&')}'`;
  return value === null ? 'NULL' : String(value);
}

export function sqlOf(e: Expression): string {
  switch (e.op) {
    case 'column':
      return e.path;
    case 'tagged':
      return `column_tagged('${e.key}'${e.value === null ? '' : `, '${e.value}'`})`;
    case 'literal':
      return literalSql(e.value);
    case 'constant':
      return e.value ? 'TRUE' : 'FALSE';
    case 'mapped':
      return `m.${e.column}`;
    case 'user':
      return 'current_user()';
    case 'attribute':
      return `current_user_attribute('${e.key}')`;
    case 'upper':
    case 'length':
      return `${e.op}(${sqlOf(e.of)})`;
    case 'coalesce':
      return `coalesce(${sqlOf(e.left)}, ${sqlOf(e.right)})`;
    case 'case':
      return `CASE WHEN ${sqlOf(e.when)} THEN ${sqlOf(e.yes)} ELSE ${sqlOf(e.no)} END`;
    case 'isNull':
      return `(${sqlOf(e.of)} IS NULL)`;
    case 'member':
      return `is_member(${sqlOf(e.of)})`;
    case 'startsWith':
      return `(${sqlOf(e.of)} LIKE ${literalSql(`${e.prefix}%`)})`;
    case 'between':
      return `(${sqlOf(e.of)} BETWEEN ${sqlOf(e.low)} AND ${sqlOf(e.high)})`;
    case 'in':
      return `(${sqlOf(e.of)} ${e.negated ? 'NOT IN' : 'IN'} (${e.list.map(literalSql).join(', ')}))`;
    case 'inMapping':
      return `(${sqlOf(e.of)} ${e.negated ? 'NOT IN' : 'IN'} ${subquerySql(sqlOf(e.select), e.where)})`;
    case 'exists':
      return `EXISTS ${subquerySql('1', e.where)}`;
    case 'not':
      return `(NOT ${sqlOf(e.of)})`;
    default:
      return `(${sqlOf(e.left)} ${e.op} ${sqlOf(e.right)})`;
  }
}

function subquerySql(select: string, where: Condition | undefined): string {
  return `(SELECT ${select} FROM ${MAPPING_TABLE} m${where ? ` WHERE ${sqlOf(where)}` : ''})`;
}
