// A backup is gzipped JSON lines: a header, each table followed by its rows, and an end.
import { createGunzip } from 'node:zlib';
import { pipeline, Readable } from 'node:stream';
import { z } from 'zod';
import { WeirError } from '#lib/errors';

export const FORMAT = 'weir-backup';
export const FORMAT_VERSION = 1;

const HEADER = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  createdAt: z.string(),
  migrations: z.array(z.string()),
});
const PART = z.union([
  z.object({ table: z.string(), columns: z.array(z.string()) }),
  z.object({ rows: z.int(), sequences: z.record(z.string(), z.string()) }),
]);

export type Header = z.infer<typeof HEADER>;
export type Part = z.infer<typeof PART>;

export function damaged(reason: string): WeirError {
  return new WeirError('INVALID_ARGUMENT', `The file is not a whole Weir backup: ${reason}`, {
    suggestion: 'Nothing was changed.',
  });
}

export function parseHeader(line: string | undefined): Header {
  const json = parseJson(line ?? '');
  const { format, version } = HEADER.partial().catch({}).parse(json);
  if (format === FORMAT && version !== undefined && version > FORMAT_VERSION) throw fromNewerWeir();
  const header = HEADER.safeParse(json);
  if (!header.success) throw damaged('it does not start as one');
  return header.data;
}

export function fromNewerWeir(): WeirError {
  return new WeirError('INVALID_ARGUMENT', 'The backup was made by a newer Weir', {
    suggestion: 'Upgrade Weir to restore it. Nothing was changed.',
  });
}

/** A row is an array of its values in PostgreSQL's text form. */
export const isRow = (line: string): boolean => line.startsWith('[');

export function parsePart(line: string): Part {
  const part = PART.safeParse(parseJson(line));
  if (!part.success) throw damaged('a line cannot be read');
  return part.data;
}

/** Fails at the end if the checksum does not match. */
export async function* linesOf(compressed: AsyncIterable<Uint8Array>): AsyncGenerator<string, undefined> {
  const text = pipeline(Readable.from(compressed), createGunzip(), () => undefined).setEncoding('utf8');
  let unfinished = '';
  try {
    for await (const chunk of text as AsyncIterable<string>) {
      const lines = chunk.split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      yield* lines;
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    throw damaged(code === 'Z_BUF_ERROR' ? 'it is cut short' : 'it is damaged or not gzipped');
  }
  if (unfinished) throw damaged('it is cut short');
}

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
