import { Injectable } from '@nestjs/common';
import type { AdmittedQuery } from '#lib/access';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { Lake } from '#lib/catalog/internal';
import type { Rows } from '#lib/core';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import { type Decided, Decider, type ReadTarget } from '../deciding/decider.js';
import { RunningQueries } from '../running/running-queries.js';
import { assertSameAccess, type ConfirmableRows } from './confirmable-rows.js';
import { GovernedQuery } from './governed-query.js';
import { GovernedRead } from './governed-read.js';
import { ScanSlots } from './scan-slots.js';

interface Admitting<Target> {
  /** As the audit trail has it. */
  readonly action: string;
  /** The rows go into a write that Weir makes. */
  readonly isForWrite?: boolean | undefined;
  /** Runs inside the Gatekeeper's read. */
  admit(subject: Subject): Promise<Target>;
}

/** For a request that has work to do between admission and decision. It records its own refusals. */
interface AdmittedEarlier<Target> {
  readonly action: string;
  readonly isForWrite?: boolean | undefined;
  readonly target: Target;
}

/** 'none' is for work that scans no data, or that already has a slot or a limit of its own. */
export type ReadRequest<Target> =
  | (Admitting<Target> & { readonly slot: 'take' | 'none' })
  | (AdmittedEarlier<Target> & { readonly slot?: never });

/** The one way to a table's rows, files, credentials and engine plans. */
@Injectable()
export class GovernedReads {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly decider: Decider,
    private readonly slots: ScanSlots,
    private readonly audit: AuditTrail,
    private readonly lake: Lake,
    private readonly running: RunningQueries,
  ) {}

  /** Takes a slot, admits, decides and runs `use`, whose failures it redacts. Access is decided after any wait. */
  open<Target extends ReadTarget, T>(
    caller: Caller,
    request: ReadRequest<Target>,
    use: (read: GovernedRead, target: Target) => T | Promise<T>,
  ): Promise<T> {
    const { action, isForWrite } = request;
    const serve = async (target: Target): Promise<T> => {
      const context = {
        audit: this.audit,
        running: this.running,
        caller,
        action,
        isForWrite,
        onBehalfOf: target.onBehalfOf,
      };
      const read = new GovernedRead(await this.decider.decide(target), context);
      try {
        return await use(read, target);
      } catch (error) {
        throw read.redact(error);
      }
    };
    return this.admitting(caller, request, serve);
  }

  /** The first half of `open()`, for a caller that learns only from the admission what there is to decide. */
  admitting<Target, T>(
    caller: Caller,
    request: ReadRequest<Target>,
    serve: (target: Target) => Promise<T>,
  ): Promise<T> {
    const { action } = request;
    const run = (): Promise<T> =>
      'target' in request
        ? serve(request.target)
        : this.gatekeeper.attempt(caller, action, async () =>
            serve(await this.gatekeeper.read(caller, action, request.admit)),
          );
    return request.slot === 'take' ? this.slots.hold(caller, run) : run();
  }

  /**
   * `open()` for all the tables of a query, which are admitted under one revision and see one time. It takes no slot.
   * The query redacts each table's failures by itself.
   */
  openQuery<Admitted extends AdmittedQuery<ReadTarget>, T>(
    caller: Caller,
    { action, isForWrite, admit }: Admitting<Admitted>,
    use: (query: GovernedQuery, admitted: Admitted) => T | Promise<T>,
  ): Promise<T> {
    return this.gatekeeper.attempt(caller, action, async () => {
      const admitted = await this.gatekeeper.read(caller, action, admit);
      return use(await this.decideQuery(caller, { action, isForWrite, target: admitted }), admitted);
    });
  }

  /** `openQuery()` for a query that has been admitted. */
  async decideQuery(
    caller: Caller,
    { action, isForWrite, target: admitted }: AdmittedEarlier<AdmittedQuery<ReadTarget>>,
    now = new Date(),
  ): Promise<GovernedQuery> {
    const decided: Decided[] = [];
    for (const target of admitted.tables) decided.push(await this.decider.decide({ ...target, now }));
    const onBehalfOf = admitted.tables[0]?.onBehalfOf;
    const context = {
      audit: this.audit,
      running: this.running,
      house: this.lake.house,
      caller,
      action,
      isForWrite,
      onBehalfOf,
      now,
    };
    return new GovernedQuery(admitted, decided, context);
  }

  /** `openQuery()` for rows, which take one slot, and only when they are consumed. */
  async openRows(
    caller: Caller,
    request: Admitting<AdmittedQuery<ReadTarget>>,
    rowsOf: (query: GovernedQuery) => Rows,
  ): Promise<ConfirmableRows> {
    const { action, admit } = request;
    let opened: GovernedQuery;
    const decide = (asker: Caller, now: Date): Promise<GovernedQuery> =>
      this.gatekeeper.attempt(asker, action, async () =>
        this.decideQuery(asker, { action, target: await this.gatekeeper.read(asker, action, admit) }, now),
      );
    const rows = await this.slots.queue(caller, () =>
      this.openQuery(caller, request, (query) => rowsOf((opened = query))),
    );
    // At the first decision's time, or a filter that reads the clock would never give the same again.
    const confirm = async (later: Caller): Promise<void> =>
      assertSameAccess(opened, await decide(later, opened.now));
    return Object.assign(rows, { confirm });
  }
}
