import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import type { Name } from '#lib/sql';

/** Each gets the ids of tables that have just got their names. No transaction is open. */
@Injectable()
export class RegistrationListeners {
  readonly registered: ((caller: Caller, ids: readonly string[]) => Promise<void>)[] = [];
  /** Each gives, for every table in order, what a job's report should say of it. */
  readonly notices: ((caller: Caller, names: readonly Name[]) => Promise<string[][]>)[] = [];
}
