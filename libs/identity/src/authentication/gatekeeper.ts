import { Injectable, Logger } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { hasCode, messageOf, WeirError } from '#lib/errors';
import type { Subject } from '#lib/policy';
import { andThen, caught, type Eventually } from '#lib/store';
import { Database } from '#lib/store/internal';
import { Directory } from '../principals/directory.js';
import { assertCredentialValid } from './credentials.js';

/** Every service method passes through here: the caller's credential must still be valid, and refusals reach the audit trail. */
@Injectable()
export class Gatekeeper {
  private readonly recorded = new WeakSet<WeirError>();
  private readonly preparations: ((caller: Caller) => Promise<void> | undefined)[] = [];

  constructor(
    private readonly database: Database,
    private readonly directory: Directory,
    private readonly audit: AuditTrail,
  ) {}

  /** For changes that time makes. `prepare` runs outside any transaction, and its failure refuses the call. */
  beforeDeciding(prepare: (caller: Caller) => Promise<void> | undefined): void {
    this.preparations.push(prepare);
  }

  read<T>(caller: Caller, action: string, fn: (subject: Subject) => Eventually<T>): Promise<T> {
    return this.attempt(caller, action, () =>
      this.database.readEventually(() => andThen(this.admit(caller), fn), caller.requestId),
    );
  }

  change<T>(caller: Caller, action: string, fn: (subject: Subject) => Eventually<T>): Promise<T> {
    return this.attempt(caller, action, () =>
      this.database.change(async () => andThen(this.admit(caller), fn)),
    );
  }

  /** Only records a refusal: for work that mixes reads, storage and changes. */
  attempt<T>(caller: Caller, action: string, fn: () => Eventually<T>): Promise<T> {
    return caught(
      () => andThen(this.prepare(caller), fn),
      async (error) => {
        // A record made inside a transaction would be rolled back with it, so the outer call makes it.
        if (isRefusal(error) && !this.database.inTransaction) await this.recordOnce(caller, action, error);
        throw error;
      },
    );
  }

  private prepare(caller: Caller): Eventually<void> {
    if (this.database.inTransaction) return;
    return this.preparations.reduce<Eventually<void>>(
      (earlier, prepare) => andThen(earlier, () => prepare(caller)),
      undefined,
    );
  }

  private admit(caller: Caller): Eventually<Subject> {
    return andThen(assertCredentialValid(this.database, caller), () =>
      this.directory.subject(caller.principalId),
    );
  }

  private async recordOnce(caller: Caller, action: string, error: WeirError): Promise<void> {
    if (this.recorded.has(error)) return;
    this.recorded.add(error);
    const { reason = error.problem, object } = error.refusal ?? {};
    try {
      await this.audit.record(caller, { action, object, outcome: 'DENIED', reason });
    } catch (failure) {
      // The refusal stands either way, and another error would tell a hidden object from a missing one.
      new Logger('Identity').error(`A refusal of ${action} could not be audited: ${messageOf(failure)}`);
    }
  }
}

function isRefusal(error: unknown): error is WeirError {
  if (error instanceof WeirError && error.refusal) return true;
  return hasCode(error, 'PERMISSION_DENIED', 'LOCATION_NOT_ALLOWED', 'POLICY_UNBOUND');
}
