import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { WeirError } from '#lib/errors';
import { fileFailure } from '../output/file-failure.js';

/** The text of a file, or of standard input for `-`. */
export async function readScript(path: string): Promise<string> {
  const name = path === '-' ? 'standard input' : path;
  const bytes = await (path === '-' ? buffer(process.stdin) : readFile(path)).catch((cause: unknown) => {
    throw fileFailure('read', name, cause);
  });
  return decodeScript(bytes, name);
}

/** Reads UTF-8 and UTF-16 with any line ends. Other encodings are refused: a guess could change a policy's values. */
export function decodeScript(bytes: Uint8Array, name: string): string {
  const encoding = encodingOf(bytes);
  const text = new TextDecoder(encoding).decode(bytes).replaceAll(/\r\n?/g, '\n');
  if (isValid(bytes, encoding) && !text.includes('\0')) return text;
  const line = text.slice(0, text.indexOf(text.includes('\0') ? '\0' : '\uFFFD')).split('\n').length;
  throw new WeirError('INVALID_ARGUMENT', `Line ${line} of ${name} is neither UTF-8 nor UTF-16 text`, {
    suggestion: 'Save the file as UTF-8.',
  });
}

/** A script starts with a byte order mark or with ASCII, which in UTF-16 has a zero byte. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || second === 0) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return 'utf-8';
}

function isValid(bytes: Uint8Array, encoding: string): boolean {
  try {
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}
