import { referencesOf, sqlOf, type ColumnReference, type Expression } from '../reference/expression.js';
import { sqlOfTest } from '../reference/reach.js';
import type { Filter, Mask, Policy, TagTest, World } from '../reference/world.js';
import { typeOf } from './random-world.fixture.js';

type Tagged = ColumnReference & { op: 'tagged' };

const isTagged = (reference: ColumnReference): reference is Tagged => reference.op === 'tagged';
const testOf = ({ key, value }: Tagged): TagTest => ({ op: 'tag', key, value });
const both = (left: TagTest | undefined, right: TagTest): TagTest =>
  left ? { op: 'AND', left, right } : right;

function distinctIn(expression: Expression): ColumnReference[] {
  return [...new Map(referencesOf(expression).map((each) => [sqlOf(each), each])).values()];
}

/** Turns the policies that Databricks' statements can say into what those statements mean, with their text. */
export function inDatabricksSql(world: World): World {
  const taken = new Set<string>();
  const isFree = (place: string) => !taken.has(place) && taken.add(place);
  const labelOf = ({ on }: Policy) => `${world.securables.find(({ name }) => name === on)!.kind} ${on}`;
  const nameOf = ({ name }: Policy) => `security.maps.${world.users[0]!.name}_${name}`;

  const definition = (
    policy: Policy,
    body: Expression,
    given: ColumnReference[],
    around = (sql: string) => sql,
  ) => {
    const parameters = given.map(
      (each, place) => `p${place} ${typeOf(each) === 'string' ? 'STRING' : 'BIGINT'}`,
    );
    const renamed = JSON.parse(JSON.stringify(body), (_, part: ColumnReference | null) =>
      part?.op === 'column' || part?.op === 'tagged'
        ? { op: 'column', path: `p${given.map(sqlOf).indexOf(sqlOf(part))}` }
        : part,
    ) as Expression;
    return `CREATE OR REPLACE FUNCTION ${nameOf(policy)}(${parameters.join(', ')}) RETURN ${around(sqlOf(renamed))}`;
  };
  const head = (policy: Policy, kind: string) =>
    `CREATE POLICY ${policy.name} ON ${labelOf(policy)} ${kind} ${nameOf(policy)} TO ${(policy.to ?? ['everyone']).join(', ')}
     EXCEPT ${['admin', ...policy.except].join(', ')} FOR TABLES ${policy.when ? `WHEN ${sqlOfTest(policy.when)}` : ''}`;
  const forAll = { withTags: {}, when: undefined, to: undefined, except: [] };

  const filterOf = (filter: Filter): Filter => {
    const { on, condition } = filter;
    const given = distinctIn(condition);
    if (given.every(isTagged)) {
      const matches = given.map((each, place) => `${sqlOfTest(testOf(each))} AS a${place}`).join(', ');
      const aliases = given.map((_, place) => `a${place}`).join(', ');
      const written = [
        definition(filter, condition, given),
        `${head(filter, 'ROW FILTER')} ${matches && `MATCH COLUMNS ${matches} USING COLUMNS (${aliases})`}`,
      ];
      const when = given.reduce((all, each) => both(all, { op: 'column', test: testOf(each) }), filter.when);
      return { ...filter, withTags: {}, when, restrictive: true, written };
    }
    if (given.some(isTagged) || !labelOf(filter).startsWith('TABLE') || !isFree(on)) return filter;
    const written = [
      definition(filter, condition, given, (sql) => `current_user() = 'admin' OR ${sql}`),
      `ALTER TABLE ${on} SET ROW FILTER ${nameOf(filter)} ON (${given.map(sqlOf).join(', ')})`,
    ];
    return { ...filter, ...forAll, name: 'table_row_filter', restrictive: true, written };
  };

  const maskOf = (mask: Mask): Mask => {
    const { on, column, masking } = mask;
    if (masking.kind !== 'EXPRESSION') return mask;
    const read = distinctIn(masking.term);
    if (column === undefined) {
      const [own, another] = read;
      if (!own || another || !isTagged(own)) return mask;
      const written = [
        definition(mask, masking.term, read),
        `${head(mask, 'COLUMN MASK')} MATCH COLUMNS ${sqlOfTest(testOf(own))} AS own ON COLUMN own`,
      ];
      return { ...mask, withTags: { [own.key]: own.value }, matchColumns: undefined, written };
    }
    if (!isFree(`${on} ${column}`)) return mask;
    const others = read.filter((each) => sqlOf(each) !== column);
    const written = [
      definition(
        mask,
        masking.term,
        [{ op: 'column', path: column }, ...others],
        (sql) => `IF(current_user() = 'admin', p0, ${sql})`,
      ),
      `ALTER TABLE ${on} ALTER COLUMN ${column} SET MASK ${nameOf(mask)} USING COLUMNS (${others.map(sqlOf).join(', ')})`,
    ];
    return { ...mask, ...forAll, name: `column_mask_${column.replace('.', '_')}`, written };
  };

  return { ...world, filters: world.filters.map(filterOf), masks: world.masks.map(maskOf) };
}
