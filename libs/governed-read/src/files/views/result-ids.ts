import { type FileNames, parseFileId } from '../file-names.js';

/** What the id of a computed file says by itself, so that a replica can describe the file before it has computed it. */
export interface ResultPlace {
  readonly index: number;
  readonly size: number;
  readonly rowCount: number;
}

const hex = (value: number, digits: number): string => value.toString(16).padStart(digits, '0');

/** It holds a checksum of the bytes, and is signed for one result. */
export function resultFileId(
  names: FileNames,
  result: string,
  { index, size, rowCount }: ResultPlace,
  checksum: string,
): string {
  const locator = hex(index, 8) + hex(size, 12) + hex(rowCount, 12);
  const content = names.recipe(['checksum', checksum]).slice(0, 16);
  return locator + names.recipe([result, locator, content]) + content;
}

/** Undefined unless the id was made for this result. */
export function placeOf(names: FileNames, result: string, id: string): ResultPlace | undefined {
  const parts = parseFileId(id);
  if (!parts || parts.recipe !== names.recipe([result, parts.locator, parts.content])) return undefined;
  const numberAt = (start: number, end: number): number => Number.parseInt(id.slice(start, end), 16);
  return { index: numberAt(0, 8), size: numberAt(8, 20), rowCount: numberAt(20, 32) };
}
