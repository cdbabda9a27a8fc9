import { messageOf } from '#lib/errors';
import { printable } from './printable.js';

/** Writes to standard error. Messages quote names and values, so they are made printable. */
export function tell(message: string): void {
  process.stderr.write(`${message.split('\n').map(printable).join('\n')}\n`);
}

export function reportFailure(error: unknown): void {
  tell(`weir: ${messageOf(error)}`);
}
