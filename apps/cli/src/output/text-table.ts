import stringWidth from 'string-width';
import { printable } from './printable.js';

/** Columns are sized by this many rows. Later rows are printed as they come, and never cut. */
const SAMPLE_ROWS = 1000;
/** One long value does not push every other row's cells this far apart. */
const MAX_PADDED_WIDTH = 120;

export interface TableColumn {
  readonly name: string;
  readonly alignRight: boolean;
}

/** Lays rows out for a terminal. Each method gives the text that is ready to print. */
export class TextTable {
  private sample: string[][] = [];
  private widths: number[] | undefined;
  private count = 0;

  constructor(private readonly columns: readonly TableColumn[]) {}

  add(row: readonly string[]): string {
    const cells = row.map(printable);
    this.count += 1;
    if (this.widths) return this.line(cells);
    this.sample.push(cells);
    return this.sample.length < SAMPLE_ROWS ? '' : this.start();
  }

  end(): string {
    return `${this.widths ? '' : this.start()}(${this.count} ${this.count === 1 ? 'row' : 'rows'})\n`;
  }

  private start(): string {
    const names = this.columns.map(({ name }) => printable(name));
    const rows = [names, ...this.sample];
    this.widths = names.map((_, index) =>
      Math.min(MAX_PADDED_WIDTH, Math.max(...rows.map((row) => widthOf(row[index] ?? '')))),
    );
    const rule = `${this.widths.map((width) => '-'.repeat(width)).join('-+-')}\n`;
    const text = this.line(names) + rule + this.sample.map((row) => this.line(row)).join('');
    this.sample = [];
    return text;
  }

  private line(cells: readonly string[]): string {
    const padded = cells.map((cell, index) => {
      const padding = ' '.repeat(Math.max(0, (this.widths?.[index] ?? 0) - widthOf(cell)));
      if (this.columns[index]?.alignRight) return padding + cell;
      return index === cells.length - 1 ? cell : cell + padding;
    });
    return `${padded.join(' | ')}\n`;
  }
}

function widthOf(text: string): number {
  if (text.length > 4 * MAX_PADDED_WIDTH) return MAX_PADDED_WIDTH;
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
