import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { jdbcDriver } from './tools/jdbc.js';

const JAVA_OPTIONS = [
  '--add-opens=java.base/java.nio=ALL-UNNAMED',
  '-Djava.security.manager=allow',
  '-Duser.timezone=UTC',
  '-Dfile.encoding=UTF-8',
  '-XX:TieredStopAtLevel=1',
];

/** What each case of WarehouseClient.java gave, by its name. */
export async function runWarehouseClient(...args: string[]): Promise<Record<string, string>> {
  const source = join(import.meta.dirname, 'WarehouseClient.java');
  const { stdout } = await promisify(execFile)('java', [
    ...JAVA_OPTIONS,
    '-cp',
    jdbcDriver(),
    source,
    ...args,
  ]);
  return Object.fromEntries(stdout.split('\n').map((line) => line.split('\t')));
}
