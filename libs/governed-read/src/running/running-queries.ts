import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Lake } from '#lib/catalog/internal';
import type { Rows } from '#lib/core';
import { limitedRows } from '#lib/core/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { Database } from '#lib/store/internal';
import type { GovernedScan } from '../deciding/decider.js';
import { QueryLedger } from './query-ledger.js';
import { refusalAt } from './refusals.js';
import { keepConfirming } from './while-allowed.js';

export interface ReaderQuery {
  readonly caller: Caller;
  /** As the audit trail has it. */
  readonly action: string;
  readonly scans: readonly GovernedScan[];
  /** Whether it is more than one scan. */
  readonly isComposed: boolean;
  /** It computes a view's files, for which others may wait too. Each door checks its own reader meanwhile. */
  readonly isForFiles?: boolean | undefined;
}

/** Runs readers' queries under the limits, and stops those that are cancelled or whose credential has ended. */
@Injectable()
export class RunningQueries {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly ledger: QueryLedger,
    private readonly lake: Lake,
  ) {}

  supervise(rows: Rows, query: ReaderQuery): Rows {
    return limitedRows(this.lake.house, rows, {
      owner: query.caller.principalId,
      locations: query.scans.flatMap(({ snapshot, enforcement }) => [
        snapshot.table.location,
        ...(enforcement.outsideRoots ?? []),
      ]),
      ordersJoins: query.isComposed,
      isSerial: query.isForFiles,
      refusal: refusalAt,
      watch: (stop) => this.database.detached(() => this.watch(query, stop)),
    });
  }

  /** A query that ends before the first check costs the database nothing. */
  private watch(
    { caller, action, isForFiles }: ReaderQuery,
    stop: (reason: unknown) => void,
  ): () => Promise<void> {
    const [id, startedAt] = [randomUUID(), new Date()];
    // An identity provider's tokens last minutes, and are renewed. The end of Weir's own is read from their records.
    const credential = { ...caller, expiresAt: undefined };
    let isListed = false;
    const confirm = async (): Promise<void> => {
      if (!isForFiles) await this.gatekeeper.read(credential, action, () => undefined);
      isListed = true;
      // Reads go on while the database's disk is full.
      const canceller = await this.ledger.report(id, caller, startedAt).catch(() => undefined);
      if (canceller !== undefined)
        throw new WeirError('CANCELLED', `The query was cancelled${isForFiles ? '' : ` by ${canceller}`}`);
    };
    const checks = keepConfirming(confirm, stop);
    return async () => {
      await checks.stop();
      // A row that cannot be deleted now is swept once it is stale.
      if (isListed) await this.ledger.remove(id).catch(() => undefined);
    };
  }
}
