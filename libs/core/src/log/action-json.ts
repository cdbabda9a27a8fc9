import { isUtf8 } from 'node:buffer';
import { messageOf } from '#lib/errors';
import { checkActions } from './action-fields.js';
import type { Action } from './actions.js';
import { damagedLogFile } from './damage.js';

const NEWLINE = 0x0a;
const TRANSACTION_VERSION = /[{,]\s*"version"\s*:\s*(-?\d+)\s*[,}]/;

/** The actions of a commit, log compaction file or JSON checkpoint. */
export function* parseActions(bytes: Uint8Array, url: string): Iterable<Action> {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  let isEmpty = true;
  for (let start = 0, number = 1; start < buffer.length; number++) {
    const newline = buffer.indexOf(NEWLINE, start);
    const end = newline < 0 ? buffer.length : newline;
    const line = buffer.toString('utf8', start, end).trim();
    if (
      line.includes('\uFFFD') &&
      !line.startsWith('{"commitInfo"') &&
      !isUtf8(buffer.subarray(start, end))
    ) {
      throw damagedLogFile(url, `line ${number} is not UTF-8`);
    }
    start = end + 1;
    if (line === '') continue;
    isEmpty = false;
    yield* parseLine(line, number, url);
  }
  if (isEmpty) throw damagedLogFile(url, 'it is empty');
}

function parseLine(line: string, number: number, url: string): Action[] {
  let record: { txn?: { version?: unknown } } | null;
  try {
    record = JSON.parse(line);
  } catch {
    // The parser's own message quotes the line, and so statistics that not every caller may see.
    throw damagedLogFile(url, `line ${number} is cut short or is not JSON`);
  }
  if (typeof record?.txn?.version === 'number' && !Number.isSafeInteger(record.txn.version)) {
    const digits = TRANSACTION_VERSION.exec(line)?.[1];
    if (digits) record.txn.version = BigInt(digits);
  }
  try {
    return checkActions(record);
  } catch (error) {
    throw damagedLogFile(url, `in line ${number}, ${messageOf(error)}`, error);
  }
}

export function serializeActions(actions: readonly Action[]): Uint8Array {
  const lines = actions.map(({ txn, ...others }) => {
    if (!txn) return JSON.stringify(others);
    const { version, ...rest } = txn;
    return `{"txn":{"version":${version},${JSON.stringify(rest).slice(1)}}`;
  });
  // The commit of a big clone would be longer than a string may be.
  return Buffer.concat(lines.map((line) => Buffer.from(`${line}\n`)));
}
