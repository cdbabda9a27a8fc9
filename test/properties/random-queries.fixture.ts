import type { Random } from './random.fixture.js';

/** A table or a view, with the names that give a number and a text in it. */
export interface Readable {
  readonly name: string;
  readonly numbers: readonly string[];
  readonly texts: readonly string[];
}

const JOINS = ['JOIN', 'LEFT JOIN', 'RIGHT JOIN', 'FULL JOIN'];
const SET_OPERATORS = ['UNION', 'UNION ALL', 'INTERSECT', 'INTERSECT ALL', 'EXCEPT', 'EXCEPT ALL'];
const LARGEST = '9223372036854775807';

/**
 * Queries whose rows do not depend on the engine's choices. Each gives a number `n` and a text `s`, so any can stand
 * in any other. DuckDB reads them as Spark does, unless they overflow.
 */
export class RandomQueries {
  private aliases = 0;

  constructor(
    private readonly random: Random,
    private readonly readables: readonly Readable[],
  ) {}

  static overflows = (sql: string): boolean => sql.includes(LARGEST);

  query(depth = 2): string {
    const { random } = this;
    if (depth === 0) return this.scan();
    const [x, y] = [this.alias(), this.alias()];
    const from = (alias: string) => `(${this.query(random.below(depth))}) ${alias}`;
    const where = (...aliases: string[]) => (random.chance(0.6) ? `WHERE ${this.condition(aliases)}` : '');
    const on = () => `${this.match(x, y)}${random.chance(0.5) ? ` AND ${this.condition([x, y])}` : ''}`;
    const deeper = (z = this.alias()) =>
      random.chance(0.25)
        ? ` AND ${y}.n ${random.pick(['IN', 'NOT IN'])} (SELECT ${z}.n FROM (${this.scan()}) ${z} ${random.pick(['', `WHERE ${this.match(x, z)}`])})`
        : '';
    const related = () => `FROM ${from(y)} ${random.chance(0.75) ? `WHERE ${on()}${deeper()}` : where(y)}`;
    const order = `ORDER BY n ${random.pick(['ASC', 'DESC'])} NULLS FIRST, s NULLS LAST`;
    const total = () =>
      random.pick([
        'count(*)',
        'count(DISTINCT s)',
        'sum(n)',
        'min(n)',
        `sum(CASE WHEN n > 1 THEN ${LARGEST} END)`,
      ]);
    return random.oneOf(
      () =>
        `SELECT ${x}.n, ${y}.s FROM ${from(x)} ${random.pick(JOINS)} ${from(y)} ON ${on()} ${where(x, y)}`,
      () => `SELECT n, ${y}.s FROM ${from(x)} ${random.pick(JOINS)} ${from(y)} USING (n) ${where(x, y)}`,
      () => `SELECT ${y}.n, ${x}.s FROM ${from(x)}, ${from(y)} WHERE ${on()}`,
      () =>
        `SELECT n, s FROM ${from(x)} ${random.pick(['SEMI', 'ANTI'])} JOIN ${from(y)} ON ${on()} ${where(x)}`,
      () => `SELECT ${total()} AS n, s FROM ${from(x)} ${where(x)} GROUP BY s`,
      () => `SELECT ${total()} AS n, max(s) AS s FROM ${from(x)} ${where(x)}`,
      () => `SELECT n, s FROM ${from(x)} GROUP BY ROLLUP (n, s) HAVING count(*) > ${random.below(2)}`,
      () => `SELECT DISTINCT n, s FROM ${from(x)} ${where(x)}`,
      () =>
        `SELECT ${random.pick(['rank()', 'sum(n)', 'count(*)'])} OVER (${random.pick(['', 'PARTITION BY s'])} ${order}) AS n, s FROM ${from(x)}`,
      () => `SELECT n, s FROM ${from(x)} ${where(x)} QUALIFY row_number() OVER (PARTITION BY s ${order}) = 1`,
      () => `SELECT n, s FROM ${from(x)} ${order} LIMIT ${random.below(4)}`,
      () =>
        `SELECT n, s FROM ${from(x)} ${random.pick(SET_OPERATORS)} SELECT n, s FROM ${from(y)} ${where(y)}`,
      () => `SELECT n, s FROM ${from(x)} WHERE ${random.pick(['', 'NOT'])} EXISTS (SELECT 1 ${related()})`,
      () =>
        `SELECT n, s FROM ${from(x)} WHERE n ${random.pick(['IN', 'NOT IN'])} (SELECT ${y}.n ${related()})`,
      () => `SELECT (SELECT count(*) ${related()}) AS n, s FROM ${from(x)} ${where(x)}`,
      () => `SELECT l.n, ${x}.s FROM ${from(x)}, LATERAL (SELECT ${y}.n ${related()}) l`,
      // These fail where the subquery has two rows.
      () => `SELECT (SELECT ${y}.n ${related()}) AS n, s FROM ${from(x)} ${where(x)}`,
      () => `SELECT n, s FROM ${from(x)} WHERE s = (SELECT ${y}.s ${related()}) AND ${this.condition([x])}`,
      () =>
        `WITH w${x} AS (${this.query(depth - 1)}) SELECT ${x}.n, ${y}.s FROM w${x} ${x} LEFT JOIN w${x} ${y} ON ${on()}`,
    );
  }

  /** It fails or not by whether the engine gets to a subquery, which it may decide from statistics that cover hidden rows. */
  probe(): string {
    const { random } = this;
    const [x, y, z] = [this.alias(), this.alias(), this.alias()];
    const match = random.pick([this.match(x, y), `(${x}.n IS NULL) = (${y}.n IS NULL)`]);
    const failing = `SELECT (SELECT ${y}.n FROM (${this.scan()}) ${y} WHERE ${match}) AS n, s FROM (${this.scan()}) ${x}`;
    const narrow = (alias: string) =>
      `${alias}.n ${random.pick(['=', '<', '>'])} ${random.pick([-7, 0, 1, 3, 24])}`;
    return random.oneOf(
      () => `${failing} WHERE ${narrow(x)}`,
      () =>
        `SELECT ${x}.n, ${z}.s FROM (${failing}) ${x} JOIN (${this.scan()}) ${z} ON ${x}.s = ${z}.s WHERE ${narrow(z)}`,
      () =>
        `SELECT n, s FROM (${this.scan()}) ${z} WHERE ${narrow(z)} AND n IN (SELECT n FROM (${failing}) ${x})`,
    );
  }

  private scan(): string {
    const { random } = this;
    const { name, numbers, texts } = random.pick(this.readables);
    const number = numbers.length > 0 ? random.pick(numbers) : 'CAST(1 AS BIGINT)';
    // Now and then, a column that may be hidden.
    const text = random.chance(0.03) ? 'email' : random.pick(texts.length > 0 ? texts : ["'a'"]);
    return `SELECT ${number} AS n, ${text} AS s FROM ${name}`;
  }

  private match(x: string, y: string): string {
    return this.random.pick([`${x}.n = ${y}.n`, `${x}.s = ${y}.s`, `${y}.n = ${x}.n`, `${x}.n < ${y}.n`]);
  }

  private condition(aliases: readonly string[]): string {
    const { random } = this;
    const [alias, number] = [random.pick(aliases), random.pick([-7, 0, 1, 2, 3, 25])];
    return random.oneOf(
      () => `${alias}.n ${random.pick(['=', '<', '>', '<>'])} ${number}`,
      () => `${alias}.s ${random.pick(['=', '<', '>='])} '${random.pick(['a', 'ab', 'eu'])}'`,
      () => `${alias}.${random.pick(['n', 's'])} IS ${random.pick(['', 'NOT'])} NULL`,
      () => `coalesce(${alias}.n, 0) <= ${number}`,
      () => `(${this.condition(aliases)} ${random.pick(['AND', 'OR'])} ${alias}.n >= ${number})`,
      () => (random.chance(0.3) ? `${alias}.n * ${LARGEST} > 0` : `${alias}.n IN (0, 2, 25)`),
    );
  }

  private alias(): string {
    return `t${this.aliases++}`;
  }
}
