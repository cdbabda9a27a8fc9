import { join } from 'node:path';
import type { Location, Problem } from '#lib/policy-files';
import { printable } from '../output/printable.js';

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

/** As compilers write it, so that editors and CI can link to it. */
export function placeOf(folder: string, location: Location | null): string {
  return location ? `${join(folder, location.file)}:${location.line}:${location.column}` : folder;
}

export function problemLine(folder: string, { severity, location, message, suggestion }: Problem): string {
  return `${placeOf(folder, location)}: ${severity.toLowerCase()}: ${message}${suggestion ? ` ${suggestion}` : ''}`;
}

export function textOf(lines: readonly string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export function jsonOf(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
