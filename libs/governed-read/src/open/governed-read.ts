import type { Caller, ReadStart } from '#lib/audit';
import type { AuditTrail } from '#lib/audit/internal';
import { redactPaths } from '#lib/catalog';
import { type Rows, withMappedErrors } from '#lib/core';
import { asPublic } from '#lib/errors';
import { column, type Field } from '#lib/expr';
import type { ReaderQuery } from '#lib/select';
import { type Decided, type GovernedScan, maySeeStorage } from '../deciding/decider.js';
import { EngineScan } from '../engine-plans/engine-scan.js';
import { AuditedRows } from './audited-rows.js';
import { ReadRecord } from './read-record.js';
import { readStartOf } from './read-start.js';

/** Rows that go into a write. They never leave the engine, so the record spans the whole write. */
export interface WriteInput {
  readonly columns: Rows['columns'];
  use<T>(write: (rows: Rows) => Promise<T>, rowsRead: (result: NoInfer<T>) => number): Promise<T>;
}

interface Context {
  readonly audit: AuditTrail;
  readonly caller: Caller;
  readonly action: string;
  readonly onBehalfOf: string | undefined;
}

/** A table that `open()` has decided on. Whatever gives out its data writes the audit record first. */
export class GovernedRead {
  readonly scan: GovernedScan;
  readonly #unaudited: Decided['read'];
  readonly #context: Context;

  constructor({ scan, read }: Decided, context: Context) {
    this.scan = scan;
    this.#unaudited = (query) => read({ ...query, signal: context.caller.signal });
    this.#context = context;
  }

  rows(query: ReaderQuery & { distinct?: boolean }): Rows {
    return new AuditedRows(
      this.#unaudited(query),
      () => this.start(query),
      (error) => this.redact(error),
    );
  }

  /** Failures to read the rows come out fit for the reader, and all others are the write's to redact. */
  writeInput(query: ReaderQuery): WriteInput {
    const rows = withMappedErrors(this.#unaudited(query), (error) => asPublic(this.redact(error)));
    return {
      columns: rows.columns,
      use: async (write, rowsRead) => {
        const record = await this.start(query);
        return record.around(
          () => write(rows),
          (result) => ({ rows: rowsRead(result), bytes: 0 }),
          { commits: true },
        );
      },
    };
  }

  /** The engine reads by itself, so there is no finish to record. */
  async enginePlan(fields: readonly Field[]): Promise<EngineScan> {
    const { audit, caller } = this.#context;
    await audit.record(caller, { ...this.startOf(selecting(fields)), outcome: 'ALLOWED' });
    return new EngineScan(this.scan);
  }

  /** `caller` is for a later request of the same principal. */
  start(query: ReaderQuery, caller = this.#context.caller): Promise<ReadRecord> {
    return ReadRecord.start(this.#context.audit, caller, this.startOf(query));
  }

  startOf(query: ReaderQuery): ReadStart {
    const { action, onBehalfOf } = this.#context;
    return { ...readStartOf(action, this.scan, query), onBehalfOf };
  }

  redact(error: unknown): unknown {
    return maySeeStorage(this.scan) ? error : redactPaths(error, this.scan.table);
  }
}

export function selecting(fields: readonly Field[]): ReaderQuery {
  return { select: fields.map(({ name, type }) => ({ name, expr: column([name], type) })) };
}
