import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import { isAdmin } from '#lib/policy';
import { QueryLedger, type RunningQuery } from './query-ledger.js';

/** The start of a string, a quoted name, a number or a comment. */
const MAY_QUOTE_VALUE = /['"`]|\b\d|--|\/\*/;

/** Shows a running query to whoever started it and to admins, and lets them cancel it. */
@Injectable()
export class QueryBoard {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly ledger: QueryLedger,
    private readonly audit: AuditTrail,
  ) {}

  async list(caller: Caller): Promise<RunningQuery[]> {
    const queries = await this.ledger.list(await this.ownerFor(caller, 'SHOW QUERIES'));
    return queries.map((query) =>
      query.principalId !== caller.principalId && MAY_QUOTE_VALUE.test(query.statement ?? '')
        ? { ...query, statement: null }
        : query,
    );
  }

  /** The query's replica stops it at its next report. */
  cancel(caller: Caller, id: string): Promise<void> {
    const action = 'CANCEL QUERY';
    return this.gatekeeper.attempt(caller, action, async () => {
      const owner = await this.ownerFor(caller, action);
      const query = (await this.ledger.list(undefined)).find((each) => each.id === id.toLowerCase());
      const object = query && { id: query.id, kind: 'QUERY', name: `query of ${query.principalName}` };
      if (!query || (owner !== undefined && owner !== query.principalId)) {
        throw new WeirError('NOT_FOUND', 'The query is not running, or you may not see it', {
          refusal: object && { reason: "The query is another principal's", object },
        });
      }
      await this.audit.record(caller, { action, object, outcome: 'ALLOWED' });
      await this.ledger.cancel(query.id, caller.principalName);
    });
  }

  /** Whose queries the caller may see. Undefined for everybody's. */
  private ownerFor(caller: Caller, action: string): Promise<string | undefined> {
    return this.gatekeeper.read(caller, action, (subject) => (isAdmin(subject) ? undefined : subject.id));
  }
}
