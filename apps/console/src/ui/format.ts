const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];
const MOST_LISTED = 8;
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const ISO_TIME = /(?<![\w'"=/-])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z(?![\w'"/])/g;

/** In the user's own zone. What is no time that a browser can hold stays as it came. */
export function formatTime(at: string | number | Date): string {
  const time = new Date(at);
  return Number.isNaN(time.getTime()) ? String(at) : TIME.format(time);
}

/** For the server's own sentences. A quoted time, or one in a path, is somebody's value and stays. */
export function withLocalTimes(sentence: string): string {
  return sentence.replaceAll(ISO_TIME, (time) => formatTime(time));
}

export function formatBytes(bytes: string | number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(Number(bytes), 1)) / 3), BYTE_UNITS.length - 1);
  const size = Number(bytes) / 1000 ** power;
  return `${size.toLocaleString('en', { maximumFractionDigits: 1 })} ${BYTE_UNITS[power]}`;
}

export function formatCount(count: string | number, noun?: string): string {
  const number = Number(count).toLocaleString('en');
  return noun ? `${number} ${noun}${Number(count) === 1 ? '' : 's'}` : number;
}

/** ROW_FILTER as "Row filter". */
export function inWords(constant: string): string {
  const words = constant.toLowerCase().replaceAll(/[_-]/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function shortList(names: readonly string[]): string {
  const rest = names.length - MOST_LISTED;
  return names.slice(0, MOST_LISTED).join(', ') + (rest > 0 ? ` and ${formatCount(rest)} more` : '');
}

export function pairText({ key, value }: { key: string; value?: string | null | undefined }): string {
  return value === null || value === undefined ? key : `${key}=${value}`;
}
