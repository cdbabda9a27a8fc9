import type { Column } from './column.js';

/** Walks a column's levels and values together. */
export class Cursor {
  private entry = 0;
  private value = 0;
  private row = 0;

  constructor(readonly column: Column) {}

  /** Moves on to a row, once the last one has been read whole. The rows in between must be null. */
  seek(row: number): void {
    this.entry += row - this.row;
    this.row = row + 1;
    if (this.entry >= this.column.definitions.length) throw new Error('its columns differ in length');
  }

  get definition(): number {
    return this.column.definitions[this.entry] ?? 0;
  }

  /** 0 at the start of a row, and at the end of the column. */
  get repetition(): number {
    const { repetitions } = this.column;
    return this.entry < repetitions.length ? repetitions[this.entry]! : 0;
  }

  /** Steps over one entry. Returns the number of its value, or -1 for a null. */
  next(): number {
    return this.column.definitions[this.entry++] === this.column.leaf.definition ? this.value++ : -1;
  }
}
