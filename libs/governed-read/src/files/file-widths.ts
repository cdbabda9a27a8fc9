import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { type NamedExpr, type SourceFile, storedWidthOf } from '#lib/core';
import { columnsOf, digest } from '#lib/expr';
import type { GovernedScan } from '../deciding/decider.js';
import type { ServedSchema } from './served-schema.js';

/** Keys of a column's description that commits change, and that shape no file. */
const NOTES = new Set(['comment', 'nullable', 'CURRENT_DEFAULT', 'delta.identity.highWaterMark']);

/** Saves the footer of a file whose rows have been counted. */
const storedWidths = new LRUCache<string, number>({ maxSize: 500_000, sizeCalculation: () => 1 });

/**
 * How many of a table's first columns each served file covers. A file leaves out the last columns that its source
 * lacks, which engines read as NULL, so that its name and bytes outlast a new column.
 */
export class FileWidths {
  readonly full: number;
  private leastWidth: number | undefined;
  private shapes: string[] | undefined;

  constructor(
    private readonly scan: GovernedScan,
    private readonly schema: ServedSchema,
    /** Otherwise every file has every column. */
    readonly mayNarrow: boolean,
  ) {
    this.full = scan.snapshot.fields.length;
  }

  /** It reaches the partition columns, and every column that a policy reads, masks or hides. */
  get least(): number {
    if (!this.mayNarrow) return this.full;
    if (this.leastWidth !== undefined) return this.leastWidth;
    const { snapshot, decision } = this.scan;
    const masks = decision.view.filter(({ masked }) => masked).map(({ expr }) => expr);
    const needed = new Set([
      ...[decision.predicate, ...masks].flatMap((expr) => columnsOf(expr).map(([name]) => name)),
      ...snapshot.partitionColumns,
      this.schema.storedFields[0]!.name,
    ]);
    const plain = new Set(decision.view.flatMap(({ field, masked }) => (masked ? [] : field.name)));
    const last = snapshot.fields.findLastIndex(({ name }) => needed.has(name) || !plain.has(name));
    return (this.leastWidth = last + 1);
  }

  get all(): number[] {
    return Array.from({ length: this.full - this.least + 1 }, (_, index) => this.least + index);
  }

  async of(source: SourceFile): Promise<number> {
    if (this.least === this.full) return this.full;
    const key = hash('sha256', this.shapeAt(this.full) + source.identity, 'base64');
    const stored = storedWidths.get(key) ?? storedWidthOf(this.scan.snapshot, await source.footer());
    storedWidths.set(key, stored);
    return Math.max(this.least, stored);
  }

  /** A digest of what the version says of how these columns are read, whatever the policies. */
  shapeAt(width: number): string {
    if (!this.shapes) {
      const { metadata, columnMapping, partitionColumns } = this.scan.snapshot;
      const { fields } = JSON.parse(metadata.schemaString, (key, value: unknown) =>
        NOTES.has(key) ? undefined : value,
      ) as { fields: unknown[] };
      let shape = JSON.stringify([columnMapping, partitionColumns]);
      this.shapes = fields.map((field) => (shape = hash('sha256', shape + JSON.stringify(field))));
    }
    return this.shapes[width - 1]!;
  }

  /** Those of the served columns that a file of this width holds. */
  within<Column extends { readonly name: string }>(
    width: number,
    columns: readonly Column[],
  ): readonly Column[] {
    if (width === this.full) return columns;
    const beyond = new Set(this.scan.snapshot.fields.slice(width).map(({ name }) => name));
    return columns.filter(({ name }) => !beyond.has(name));
  }

  /** How they are computed. */
  digestsAt(width: number): unknown[] {
    return this.within<NamedExpr>(width, this.schema.storedView).map(({ name, expr }) => [
      name,
      digest(expr),
    ]);
  }
}
