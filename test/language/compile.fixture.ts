import { WeirError } from '#lib/errors';
import { bind, check, type Bindings, type Scope } from '#lib/expr';
import { parseExpression, parseStatements, type Statement } from '#lib/sql';

export const fieldsOf = (columns: string) =>
  (parseStatements(`CREATE TABLE t (${columns})`)[0] as Statement<'createTable'>).columns!;

const MAPPING: Scope = { fields: fieldsOf('doctor STRING, dept STRING, ward BIGINT, active BOOLEAN') };

export const SCOPE: Scope = {
  fields:
    fieldsOf(`id INT, big BIGINT, dept STRING, price DECIMAL(10,2), ratio DOUBLE, single FLOAT, day DATE, at TIMESTAMP,
    flag BOOLEAN, home STRUCT<city: STRING, zip: INT>, codes ARRAY<INT>, notes MAP<STRING, STRING>, \`odd "name\` STRING`),
  qualifiers: [['t'], ['c', 's', 'vitals']],
  mappingTable: (name) => ({ id: name.at(-1)!, scope: MAPPING }),
};

export const ANA: Bindings = {
  user: 'ana',
  attributes: new Map(
    Object.entries({
      dept: 'CARDIO',
      depts: 'CARDIO,ONCO',
      id: '7',
      price: '1.005',
      half: '6.5',
      quote: "x' OR '1'='1",
    }),
  ),
  groups: new Set(['doctors', 'cardio']),
  now: new Date('2024-03-31T10:00:00Z'),
};

export const checked = (text: string, scope = SCOPE) => check(parseExpression(text), scope);
export const bound = (text: string) => bind(checked(text), ANA);

/** The code and the message of the WeirError that `work` throws. */
export function refusalOf(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    if (error instanceof WeirError) return `${error.code}: ${error.message}`;
    throw error;
  }
  return 'accepted';
}
