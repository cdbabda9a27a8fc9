import { WeirError } from '#lib/errors';
import { type Field, TRUE, Types } from '#lib/expr';
import { type Column, Layer } from '../engine/layer.js';
import { gather, type Parts } from '../engine/parts.js';
import type { Session } from '../engine/session.js';
import { columnAt, columnList, sqlCast } from '../engine/sql-text.js';
import { everyColumn, type NamedExpr, type Query } from './query.js';
import { selectListOf } from './select-list.js';

/** Up to this limit, it pays to open files a few at a time. */
const SMALL_LIMIT = 1_000_000;

const columnsOf = (list: readonly NamedExpr[]): Column[] =>
  list.map(({ name, expr }) => ({ name, type: expr.type }));

/** A SELECT must select something, also where only its rows are counted. */
const selecting = (list: readonly string[]): string => list.join(', ') || 'true AS present';

/** A query as SQL in two layers: the reader's expressions can name only what the view lets through. */
export class CompiledQuery {
  readonly columns: readonly Column[];
  private readonly raw: Layer;
  private readonly viewed: Layer;
  private readonly filterSql: string;
  private readonly viewList: readonly string[];
  private readonly whereSql: string;
  /** The selected columns, and after them the sort keys. */
  private readonly selectList: (session: Session) => string[];
  private readonly width: number;
  private readonly orderSql: string;

  constructor(
    fields: readonly Field[],
    private readonly query: Query,
  ) {
    const { view = everyColumn(fields), countAs, distinct } = query;
    assertCount('limit', query.limit);
    assertCount('offset', query.offset);
    const isCount = countAs !== undefined;
    const select = isCount && !distinct ? [] : (query.select ?? everyColumn(columnsOf(view)));
    const orderBy = isCount ? [] : (query.orderBy ?? []);
    this.width = select.length;
    this.columns = isCount ? [{ name: countAs, type: Types.long }] : columnsOf(select);
    if (this.columns.length === 0) throw new WeirError('INVALID_ARGUMENT', 'The query selects no columns');

    this.viewed = new Layer(columnsOf(view), query.hashKey);
    this.whereSql = this.viewed.sql(query.where ?? TRUE);
    this.selectList = selectListOf(this.viewed, [...select, ...orderBy]);
    const keys = orderBy.map(
      ({ descending, nullsFirst }, i) =>
        `${columnAt(this.width + i)} ${descending ? 'DESC' : 'ASC'} NULLS ${nullsFirst ? 'FIRST' : 'LAST'}`,
    );
    this.orderSql = keys.length > 0 ? `ORDER BY ${keys.join(', ')}` : '';

    this.raw = new Layer(fields, query.hashKey);
    this.filterSql = this.raw.sql(query.rowFilter ?? TRUE);
    this.viewList = [...this.viewed.used].map((index) => {
      const { expr } = view[index]!;
      return `${sqlCast(this.raw.sql(expr), expr.type)} AS ${columnAt(index)}`;
    });
  }

  /** The positions of the table's columns that must be read. */
  get rawColumns(): ReadonlySet<number> {
    return this.raw.used;
  }

  get mayStopEarly(): boolean {
    return !this.needsEveryRow && this.lastRow <= SMALL_LIMIT;
  }

  /** Each row is filtered and computed on its own, and none is left out for its position. */
  get isPlain(): boolean {
    return !this.needsEveryRow && this.query.limit === undefined && !this.query.offset;
  }

  async *parts(session: Session, raw: Parts): Parts {
    const { limit, offset = 0, countAs } = this.query;
    const parts = this.eachPart(session, raw);
    if (this.isPlain) return yield* parts;

    const gathered = await gather(session, parts, this.needsEveryRow ? Infinity : this.lastRow);
    const page = `${limit === undefined ? '' : `LIMIT ${limit}`} ${offset === 0 ? '' : `OFFSET ${offset}`}`;
    const columns = columnList(this.width);
    const distinctOn = this.query.distinct ? `DISTINCT ON (${columns.join(', ') || 'present'})` : '';
    const rows = `SELECT ${distinctOn} ${selecting(columns)} FROM (${gathered}) ${this.orderSql}`;
    const count = this.query.distinct
      ? `SELECT count(*) AS c0 FROM (${rows})`
      : `SELECT CAST(sum(c0) AS BIGINT) AS c0 FROM (${gathered})`;
    yield { sql: `${countAs === undefined ? rows : count} ${page}`, isLast: true };
  }

  private get needsEveryRow(): boolean {
    return this.query.countAs !== undefined || this.query.distinct === true || this.orderSql !== '';
  }

  private get lastRow(): number {
    return (this.query.limit ?? Infinity) + (this.query.offset ?? 0);
  }

  /** Each part is cut down to what can matter to the result before it is gathered. */
  private async *eachPart(session: Session, raw: Parts): Parts {
    const { countAs, distinct } = this.query;
    const list = selecting(this.selectList(session));
    for await (const { sql, isLast } of raw) {
      const visible = `SELECT ${selecting(this.viewList)} FROM ${await this.raw.from(session, sql)} WHERE ${this.filterSql}`;
      const source = `FROM ${await this.viewed.from(session, visible)} WHERE ${this.whereSql}`;
      const top = Number.isFinite(this.lastRow) ? `${this.orderSql} LIMIT ${this.lastRow}` : '';
      if (distinct) yield { sql: `SELECT DISTINCT ${list} ${source}`, isLast };
      else if (countAs !== undefined) yield { sql: `SELECT count(*) AS c0 ${source}`, isLast };
      else yield { sql: `SELECT * FROM (SELECT ${list} ${source}) ${top}`, isLast };
    }
  }
}

function assertCount(name: string, value: number | undefined): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= 0)) return;
  throw new WeirError('INVALID_ARGUMENT', `The ${name} must be a whole number that is not negative`);
}
