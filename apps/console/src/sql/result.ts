export const MOST_ROWS = 100_000;
export const MOST_CHARACTERS = 50_000_000;
const ROWS_OPENING = ',"rows":[';

/** Where `USE` has led. */
export interface Context {
  readonly catalog?: string;
  readonly schema?: string;
}

interface Head {
  readonly columns: readonly string[];
  readonly types: readonly string[];
  readonly warnings: readonly string[];
  readonly context: Context;
}

/** Each cell as the JSON that the server wrote, so that no number is rounded. */
export type Row = readonly string[];

export interface Result extends Head {
  readonly rows: readonly Row[];
  readonly failures: readonly string[];
  /** There was more, which was not read. */
  readonly isCut: boolean;
}

/** Reads the reply of `/api/sql` as it comes, and stops at what a browser can hold. */
export class ResultReader {
  private head: Head | undefined;
  private readonly rows: Row[] = [];
  private characters = 0;
  /** What has not been understood yet: the head, a part of a cell, or all that follows the rows. */
  private rest = '';
  private cells: string[] = [];
  private depth = 0;
  private isInString = false;
  private isEscaped = false;
  private hasEnded = false;

  get isFull(): boolean {
    return this.rows.length > MOST_ROWS || (this.characters > MOST_CHARACTERS && !this.hasEnded);
  }

  add(text: string): void {
    this.characters += text.length;
    if (this.head && !this.hasEnded) return this.scan(text);
    this.rest += text;
    const opening = this.head ? -1 : this.rest.indexOf(ROWS_OPENING);
    if (opening < 0) return;
    const rows = this.rest.slice(opening + ROWS_OPENING.length);
    this.head = JSON.parse(`${this.rest.slice(0, opening)}}`) as Head;
    this.rest = '';
    this.scan(rows);
  }

  /** Throws if the reply ended early, so that a part is never taken for the whole. */
  result(): Result {
    const { head, isFull: isCut } = this;
    if (!head || !(isCut || this.hasEnded)) throw new Error('The reply ended early.');
    const tail = isCut ? {} : (JSON.parse(`{"rows":[]${this.rest}`) as { failures?: string[] });
    return { ...head, rows: this.rows.slice(0, MOST_ROWS), failures: tail.failures ?? [], isCut };
  }

  private scan(text: string): void {
    let start = 0;
    for (let at = 0; at < text.length && !this.hasEnded; at++) {
      const sign = text[at];
      if (this.isInString) {
        this.isInString = this.isEscaped || sign !== '"';
        this.isEscaped = !this.isEscaped && sign === '\\';
        continue;
      }
      if (this.depth === 1 && (sign === ',' || sign === '}'))
        this.cells.push((this.rest + text.slice(start, at)).trim());
      if (sign === '"') this.isInString = true;
      else if (sign === '{' || sign === '[') this.depth++;
      else if (sign === '}' || sign === ']') this.depth--;
      if (this.depth === 0 && sign === '}') this.rows.push(this.cells.splice(0));
      this.hasEnded = this.depth < 0;
      if (this.hasEnded || (this.depth === 1 && sign === ':')) {
        this.rest = '';
        start = at + 1;
      }
    }
    this.rest += text.slice(start);
  }
}

/** A string without its quotes, and anything else as JSON. */
export function textOf(cell: string): string {
  return cell.startsWith('"') ? (JSON.parse(cell) as string) : cell;
}
