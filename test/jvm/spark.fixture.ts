import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { documented, JVM_OPTIONS, type Row } from './engine.fixture.js';
import { sparkFolder } from './tools/spark.js';

export type Spark = Awaited<ReturnType<typeof startSpark>>;

/** Values are by position, and numbers are text. */
export interface Result {
  readonly columns: string[];
  readonly types: string[];
  readonly rows: unknown[][];
}

export class SparkRefusal extends Error {}

/** A session on one core and on loopback. It runs one statement at a time. */
export async function startSpark(extra: Record<string, string>) {
  const folder = await mkdtemp(join(tmpdir(), 'weir-spark-'));
  const settings = {
    ...documented('spark.md', 'spark.sql.extensions'),
    'spark.master': 'local[1]',
    'spark.driver.host': '127.0.0.1',
    'spark.driver.bindAddress': '127.0.0.1',
    'spark.driver.extraClassPath': join(sparkFolder(), 'jars/*'),
    'spark.driver.extraJavaOptions': JVM_OPTIONS.join(' '),
    'spark.ui.enabled': 'false',
    'spark.sql.shuffle.partitions': '1',
    'spark.sql.adaptive.enabled': 'false',
    'spark.databricks.delta.snapshotPartitions': '1',
    ...extra,
  };
  const python = join(sparkFolder(), 'bin/python');
  const child = spawn(python, [join(import.meta.dirname, 'spark_session.py'), JSON.stringify(settings)], {
    cwd: folder,
    env: { ...process.env, PYSPARK_PYTHON: python, SPARK_LOCAL_IP: '127.0.0.1', TZ: 'UTC' },
    stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
  });
  let log = '';
  child.stderr!.on('data', (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  const exited = once(child, 'exit');
  const replies = createInterface(child.stdio[3] as Readable)[Symbol.asyncIterator]();
  async function ask<T>(...request: string[]): Promise<T> {
    child.stdin!.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`Spark stopped: ${log}`);
    const { answer, error } = JSON.parse(value) as { answer: T; error?: string };
    if (error !== undefined) throw new SparkRefusal(error);
    return answer;
  }
  return {
    sql: (statement: string) => ask<Row[]>('rows', statement),
    result: (query: string) => ask<Result>('result', query),
    /** Runs Python that makes a `frame`, and gives its rows. */
    run: (code: string) => ask<Row[]>('run', code),
    /** Reads a Delta table into memory once, as a temporary view. */
    load: (name: string, path: string) => ask<null>('load', name, path),
    async stop() {
      child.stdin!.end();
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
