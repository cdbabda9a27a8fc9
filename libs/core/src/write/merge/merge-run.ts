import { WeirError } from '#lib/errors';
import { isTrue, or, Types } from '#lib/expr';
import { Layer } from '../../engine/layer.js';
import type { Session } from '../../engine/session.js';
import { columnAt, columnList, sqlCast } from '../../engine/sql-text.js';
import { numbered, type NumberedFile, scanFiles } from '../rewriting/file-scan.js';
import { type Edit, hasFeed, insertRows, rewriteFiles } from '../rewriting/rewrite-files.js';
import { assignedSql } from '../rows/assignments.js';
import { checkedRowsSql } from '../rows/row-rules.js';
import type { Transaction } from '../transaction/transaction.js';
import { matchablePredicate } from './candidates.js';
import { chosenClause, type MergePlan } from './merge-plan.js';

export interface MergeCounts {
  inserted: number;
  updated: number;
  deleted: number;
  copied: number;
}

const SAME_ROW = 'pairs.file_number = target.file_number AND pairs.row_index = target.row_index';

/**
 * Joins on the key columns alone, to learn which rows pair up and what happens to them. Only the files in which
 * something happens are then read whole.
 */
export class MergeRun {
  private readonly counts: MergeCounts = { inserted: 0, updated: 0, deleted: 0, copied: 0 };
  private readonly edits: readonly Edit[];
  private readonly width: number;
  /** A table of every target row that ON pairs with a source row. */
  private readonly pairs: string;
  private readonly touched = new Set<number>();

  /** `source` is a table whose columns are numbered as in the plan. */
  constructor(
    private readonly session: Session,
    private readonly tx: Transaction,
    private readonly plan: MergePlan,
    private readonly source: string,
  ) {
    this.edits = [...plan.matched, ...plan.notMatchedBySource].map(({ action }) => action);
    this.width = plan.definition.fields.length;
    this.pairs = session.newTableName();
  }

  async run(): Promise<MergeCounts> {
    const { session, tx, plan, counts } = this;
    const matchable = await matchablePredicate(session, plan, this.source);
    const files = numbered(tx.read(or(matchable, ...plan.notMatchedBySource.map(({ when }) => when))));
    await this.findPairs(files);
    await this.assertUnambiguous();
    await this.tally(`SELECT * FROM ${this.pairs}`);
    if (plan.notMatchedBySource.length > 0) await this.findUnpaired(files);

    const kept = await rewriteFiles(session, tx, {
      files: files.filter(({ number }) => this.touched.has(number)),
      edits: this.edits,
      columns: plan.columns,
      mark: (rows, carried) => this.marked(rows, carried),
      writesChanges: hasFeed(tx),
    });
    counts.copied = kept - counts.updated;
    if (plan.notMatched.length > 0) counts.inserted = await insertRows(session, tx, await this.insertedSql());
    return counts;
  }

  private async findPairs(files: readonly NumberedFile[]): Promise<void> {
    const { session, plan, pairs } = this;
    await session.run(
      `CREATE TEMP TABLE ${pairs} (file_number BIGINT, row_index BIGINT, source_row BIGINT, edit INTEGER)`,
    );
    const layer = new Layer(plan.columns);
    const [on, edit] = [layer.sql(plan.on), layer.sql(chosenClause(plan.matched))];
    const used = [...layer.used].filter((index) => index < this.width);
    for await (const { sql } of scanFiles(session, this.tx, files, used)) {
      const both = `SELECT target.*, source.*, source.rowid AS source_row FROM (${sql}) target, ${this.source} source`;
      await session.run(
        `INSERT INTO ${pairs} SELECT file_number, row_index, source_row, ${edit} FROM ${await layer.from(session, both)} WHERE ${on}`,
      );
    }
  }

  /** Spark makes the same exception: a row that is deleted whatever matches it has one outcome. */
  private async assertUnambiguous(): Promise<void> {
    const [first] = this.plan.matched;
    if (!first || (first.action === 'delete' && isTrue(first.when))) return;
    const repeated = `SELECT true AS c0 FROM ${this.pairs} GROUP BY file_number, row_index HAVING count(*) > 1 LIMIT 1`;
    if ((await this.session.allRows(repeated, [Types.boolean])).length === 0) return;
    throw new WeirError('INVALID_ARGUMENT', 'Several source rows match one row of the target', {
      suggestion: 'Remove the duplicates from the source, or make the ON condition stricter.',
    });
  }

  private async findUnpaired(files: readonly NumberedFile[]): Promise<void> {
    const { session, plan } = this;
    const layer = new Layer(plan.columns);
    const edit = layer.sql(chosenClause(plan.notMatchedBySource, plan.matched.length));
    for await (const { sql } of scanFiles(session, this.tx, files, layer.used)) {
      const unpaired = `SELECT target.* FROM (${sql}) target ANTI JOIN ${this.pairs} pairs ON ${SAME_ROW}`;
      await this.tally(
        `SELECT file_number, row_index, ${edit} AS edit FROM ${await layer.from(session, unpaired)}`,
      );
    }
  }

  private async tally(rows: string): Promise<void> {
    const query = `SELECT file_number AS c0, edit AS c1, count(DISTINCT row_index) AS c2 FROM (${rows})
      WHERE edit IS NOT NULL GROUP BY file_number, edit`;
    for (const [file, edit, count] of await this.session.allRows(query, [
      Types.long,
      Types.long,
      Types.long,
    ])) {
      this.touched.add(Number(file));
      this.counts[this.edits[Number(edit)] === 'delete' ? 'deleted' : 'updated'] += Number(count);
    }
  }

  private async marked(rows: string, carried: readonly string[]): Promise<string> {
    const { plan, source } = this;
    const all = columnList(plan.columns.length);
    const first = `SELECT DISTINCT ON (file_number, row_index) * FROM ${this.pairs}`;
    const partners = `SELECT pairs.*, source.* FROM (${first}) pairs JOIN ${source} source ON source.rowid = pairs.source_row`;
    const joined = `SELECT target.*, ${all
      .slice(this.width)
      .map((name) => `pairs.${name}`)
      .join(', ')},
      pairs.source_row, pairs.edit AS paired_edit FROM (${rows}) target LEFT JOIN (${partners}) pairs ON ${SAME_ROW}`;
    const layer = new Layer(plan.columns);
    const unpaired = layer.sql(chosenClause(plan.notMatchedBySource, plan.matched.length));
    const edit = `CASE WHEN source_row IS NULL THEN ${unpaired} ELSE paired_edit END AS edit`;
    return `SELECT ${[...all, ...carried, edit].join(', ')} FROM ${await layer.from(this.session, joined)}`;
  }

  private async insertedSql(): Promise<string> {
    const { session, plan } = this;
    const layer = new Layer(plan.columns);
    const clause = layer.sql(chosenClause(plan.notMatched));
    const values = plan.definition.fields.map((field, position) => {
      const none = sqlCast('NULL', field.type);
      const branches = plan.notMatched.map(
        ({ action }, i) =>
          `WHEN clause = ${i} THEN ${assignedSql(session, layer, action, field, none) ?? none}`,
      );
      return `CASE ${branches.join(' ')} END AS ${columnAt(position)}`;
    });
    const unpaired = `SELECT source.* FROM ${this.source} source ANTI JOIN ${this.pairs} pairs ON pairs.source_row = source.rowid`;
    const chosen = `SELECT *, ${clause} AS clause FROM ${await layer.from(session, unpaired)}`;
    return checkedRowsSql(
      session,
      plan.definition,
      `SELECT ${values.join(', ')} FROM (${chosen}) WHERE clause IS NOT NULL`,
    );
  }
}
