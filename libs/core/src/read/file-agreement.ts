import { WeirError } from '#lib/errors';
import { formatName, Types } from '#lib/expr';
import { displayUrl } from '#lib/storage';
import type { Session } from '../engine/session.js';
import { physicalNameOf } from '../schema/schema-json.js';
import type { Snapshot } from '../snapshot/snapshot.js';
import { blameRows } from './blame.js';
import { indexOfField, type Origin } from './conform.js';
import { neverDropped } from './dropped-columns.js';
import { byLayout, type LaidOutFile, type Layout, storedRowsSql } from './file-layout.js';
import { sameName, type StrayColumn, strayColumnsOf } from './stray-columns.js';
import { damagedFile, type TableFiles } from './table-files.js';

const KEEP_OR_REPLACE =
  'Restore the schema that the file was written for, or replace the rows with INSERT OVERWRITE.';

/** By a schema's fields, so that a table's usual layouts are compared with it once. */
const knownStrays = new WeakMap<object, WeakMap<Layout, readonly StrayColumn[]>>();

/**
 * Refuses files that disagree with the log. A read is refused where it could give NULL for a stored value, and
 * a rewrite wherever it would lose one.
 */
export class FileAgreement {
  constructor(
    private readonly session: Session,
    private readonly snapshot: Snapshot,
    private readonly tableFiles: TableFiles,
    private readonly isRewrite: boolean,
  ) {}

  async assertOf(files: readonly LaidOutFile[]): Promise<void> {
    for (const file of files) {
      assertSize(file);
      this.assertPartitionValues(file);
    }
    for (const alike of byLayout(files)) {
      for (const stray of await this.suspectsOf(alike[0]!)) await this.assertAllNull(alike, stray);
    }
  }

  /** The positions in the file's layout of the columns that `assertOf` reads. */
  async columnsOf(file: LaidOutFile): Promise<number[]> {
    return (await this.suspectsOf(file)).map(({ path }) => file.layout.indexOf(path[0]!));
  }

  /** The columns that must hold only NULL. */
  private suspectsOf(file: LaidOutFile): Promise<StrayColumn[]> {
    const strays = this.straysOf(file).filter((stray) => this.isRewrite || stray.mayBeMisread);
    return neverDropped(this.snapshot, strays);
  }

  private originOf({ data }: LaidOutFile): Origin {
    return { url: data.url, matchesById: this.snapshot.columnMapping === 'id' };
  }

  private straysOf(file: LaidOutFile): readonly StrayColumn[] {
    const { snapshot } = this;
    const known = knownStrays.get(snapshot.fields) ?? new WeakMap<Layout, readonly StrayColumn[]>();
    knownStrays.set(snapshot.fields, known);
    const strays = known.get(file.layout) ?? strayColumnsOf(snapshot, file.layout, this.originOf(file));
    known.set(file.layout, strays);
    return strays;
  }

  private async assertAllNull(alike: readonly LaidOutFile[], stray: StrayColumn): Promise<void> {
    const { session } = this;
    const sqlOf = (some: readonly LaidOutFile[]): string =>
      `SELECT CAST(file_index AS BIGINT) AS c0 FROM ${storedRowsSql(some)} WHERE ${stray.hasValueSql}`;
    session.diagnose = () => blameRows(session, this.tableFiles, alike, sqlOf);
    const [found] = await session.allRows(`${sqlOf(alike)} LIMIT 1`, [Types.long]);
    session.diagnose = undefined;
    if (!found) return;

    const column = formatName(stray.path.map(({ name }) => name));
    const cause = stray.namesake
      ? `which looks like ${formatName([stray.namesake.name])}, but not by the table's column mapping mode, ${this.snapshot.columnMapping}`
      : 'which is not in the schema, and which no version in the log has dropped';
    throw this.refusal(alike[Number(found[0])]!, `stores values in the column ${column}, ${cause}`);
  }

  /** A value that only the log has, under a name by which the table is not partitioned. */
  private assertPartitionValues(file: LaidOutFile): void {
    const { fields, partitionFields } = this.snapshot;
    const values = file.logged?.partitionValues ?? {};
    const names = Object.keys(values);
    if (names.length <= partitionFields.length) return;
    for (const name of names.filter((one) => values[one])) {
      const field = [...partitionFields, ...fields].find(
        (one) => sameName(physicalNameOf(one), name) || sameName(one.name, name),
      );
      const isLost = field
        ? !partitionFields.includes(field) && indexOfField(field, file.layout, this.originOf(file)) < 0
        : this.isRewrite;
      if (!isLost) continue;
      throw this.refusal(
        file,
        `has a partition value for ${formatName([name])}, which is no partition column`,
      );
    }
  }

  private refusal({ data }: LaidOutFile, cause: string): WeirError {
    const outcome = this.isRewrite ? 'A rewrite would lose data' : 'A read would miss data';
    return new WeirError('TABLE_DAMAGED', `The data file ${displayUrl(data.url)} ${cause}. ${outcome}`, {
      suggestion: KEEP_OR_REPLACE,
    });
  }
}

/** The log's statistics and deletion vector would be those of another file. */
function assertSize({ data, logged }: LaidOutFile): void {
  if (logged?.size === undefined || logged.size === data.entry.size) return;
  throw damagedFile(data.url, `has ${data.entry.size} bytes, and the log expects ${logged.size}`);
}
