const BLANK = '[erased]';
const WORD = '[\\p{L}\\p{N}_]';
/** Their last character is a letter or a digit that belongs to no word. */
const ESCAPES = '%[\\da-fA-F]{2}|\\\\[nrt]|\\\\u[\\da-fA-F]{4}';

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1);
const inAscii = (text: string): string =>
  inJson(text).replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const inUrl = (text: string): string => encodeURIComponent(Buffer.from(text).toString());
const literally = (text: string): string => text.replaceAll(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Finds values in free text as whole words: as they are, as SQL and URLs quote them, and escaped by JSON. */
export class Spellings {
  static readonly BLANK = BLANK;
  /** No escaping changes a run of ASCII letters and digits, so every spelling holds one of these. */
  readonly needles: readonly string[];
  private readonly pattern: RegExp;

  /** There is at least one value, and none is empty. */
  constructor(values: readonly string[]) {
    this.needles = values.map((value) =>
      value.split(/[^a-z0-9]/i).reduce((a, b) => (b.length > a.length ? b : a)),
    );
    const spellings = values
      .flatMap((value) => [
        value,
        value.replaceAll("'", "''"),
        value.replaceAll(/['\\]/g, '\\$&'),
        inUrl(value),
      ])
      .flatMap((text) => [text, inJson(text), inAscii(text)])
      .flatMap((text) => [text, inJson(text)]);
    const choices = [...new Set(spellings)].sort((a, b) => b.length - a.length).map(literally);
    const word = `(?:(?<!${WORD})|(?<=${ESCAPES}))(?:${choices.join('|')})(?!${WORD})`;
    this.pattern = new RegExp(`${literally(BLANK)}|${word}`, 'gu');
  }

  blank(text: string): string {
    return text.replace(this.pattern, BLANK);
  }

  areIn(text: string): boolean {
    return this.blank(text) !== text;
  }
}
