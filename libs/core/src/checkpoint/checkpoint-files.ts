import { checkFileDetails } from '../log/action-fields.js';
import { DETAIL_FIELDS, detailsJson, type FileColumns } from '../snapshot/columns/file-batch.js';
import { PartitionDictionary } from '../snapshot/columns/partition-dictionary.js';
import { noTexts, type TextColumn, textColumnOf, textReader } from '../snapshot/columns/text-column.js';
import type { Column } from './parquet/column.js';
import { Cursor } from './parquet/cursor.js';
import { recordReader } from './parquet/records.js';
import type { RowGroup } from './parquet/row-groups.js';
import { childNamed, leavesOf, type SchemaNode } from './parquet/schema-tree.js';
import { structStatisticsReader } from './struct-statistics.js';

/** Moves a row group's `add` or `remove` actions into columns, without making an object for each. */
export class CheckpointFiles {
  private readonly rows: Uint32Array;

  constructor(
    private readonly group: RowGroup,
    private readonly action: SchemaNode,
  ) {
    this.rows = group.rowsWith(action);
  }

  get count(): number {
    return this.rows.length;
  }

  /** All but the statistics. */
  columns(): FileColumns {
    const { name } = this.action.element;
    const isAdd = name === 'add';
    const paths = this.texts('path');
    const sizes = this.integers('size');
    if (paths.lengths.includes(0)) throw new Error(`${name}.path is missing`);
    if (isAdd && sizes.includes(NaN)) throw new Error('add.size is missing');
    return {
      paths,
      sizes,
      times: this.integers(isAdd ? 'modificationTime' : 'deletionTimestamp'),
      ...this.partitions(),
      stats: noTexts(this.count),
      details: this.details(),
    };
  }

  statistics(): TextColumn {
    const json = this.texts('stats');
    if (!json.lengths.includes(0) || !this.holds('stats_parsed')) return json;
    const jsonAt = textReader(json);
    const structAt = structStatisticsReader(this.group, childNamed(this.action, 'stats_parsed')!);
    return textColumnOf(this.rows.length, (index) => {
      const fromStruct = structAt(this.rows[index]!);
      return jsonAt(index) || fromStruct;
    });
  }

  /** Whether any row has a value in the field. */
  private holds(name: string): boolean {
    const node = childNamed(this.action, name);
    const [leaf] = node ? leavesOf(node) : [];
    if (!node || !leaf) return false;
    return node.children.length > 0 && leaf.repetition === 0
      ? this.group.rowsWith(node).length > 0
      : this.group.column(leaf).valueCount > 0;
  }

  private column(name: string, ...types: string[]): Column | undefined {
    const leaf = childNamed(this.action, name);
    if (!leaf || !this.holds(name)) return undefined;
    if (!types.includes(leaf.element.type ?? '') || leaf.repetition > 0) {
      throw new Error(`${this.action.element.name}.${name} has the wrong type`);
    }
    return this.group.column(leaf);
  }

  private texts(name: string): TextColumn {
    const column = this.column(name, 'BYTE_ARRAY');
    const texts = noTexts(this.count);
    if (!column) return texts;
    if (column.valueCount === this.count) {
      const { bytes, starts, lengths } = column;
      return { bytes, starts: starts.subarray(0, this.count), lengths: lengths.subarray(0, this.count) };
    }
    const { rows } = this;
    const { definitions, leaf } = column;
    for (let index = 0, value = 0; index < rows.length; index++) {
      if (definitions[rows[index]!] !== leaf.definition) continue;
      texts.starts[index] = column.starts[value]!;
      texts.lengths[index] = column.lengthAt(value++);
    }
    return { ...texts, bytes: column.bytes };
  }

  private integers(name: string): Float64Array {
    const column = this.column(name, 'INT64', 'INT32');
    const { rows } = this;
    const integers = new Float64Array(rows.length).fill(NaN);
    if (!column) return integers;
    const { definitions, leaf } = column;
    for (let index = 0, value = 0; index < rows.length; index++) {
      if (definitions[rows[index]!] === leaf.definition) integers[index] = column.integerAt(value++);
    }
    return integers;
  }

  private partitions(): Pick<FileColumns, 'partitions' | 'partitionCodes'> {
    const { rows } = this;
    const dictionary = new PartitionDictionary();
    const partitionCodes = new Uint32Array(rows.length);
    if (!this.holds('partitionValues')) return { partitions: [{}], partitionCodes };

    const leaves = leavesOf(childNamed(this.action, 'partitionValues')!);
    const [keys, values] = leaves.map((leaf) => new Cursor(this.group.column(leaf)));
    if (
      !keys ||
      !values ||
      leaves.some((leaf) => leaf.repetition !== 1 || leaf.element.type !== 'BYTE_ARRAY')
    ) {
      throw new Error('partitionValues is not a map of strings');
    }
    for (let index = 0; index < rows.length; index++) {
      keys.seek(rows[index]!);
      values.seek(rows[index]!);
      let step = dictionary.start;
      do {
        const key = keys.next();
        const value = values.next();
        if (key < 0) continue;
        step = dictionary.step(step, keys.column.textAt(key));
        step = dictionary.step(step, value < 0 ? null : values.column.textAt(value));
      } while (keys.repetition > 0);
      partitionCodes[index] = dictionary.codeAt(step);
    }
    return { partitions: dictionary.partitions, partitionCodes };
  }

  private details(): TextColumn {
    const readers = DETAIL_FIELDS.filter((name) => this.holds(name)).map(
      (name) => [name, recordReader(this.group, childNamed(this.action, name)!)] as const,
    );
    if (readers.length === 0) return noTexts(this.count);
    return textColumnOf(this.rows.length, (index) => {
      const fields: Record<string, unknown> = {};
      for (const [name, read] of readers) fields[name] = read(this.rows[index]!);
      return detailsJson(checkFileDetails(fields));
    });
  }
}
