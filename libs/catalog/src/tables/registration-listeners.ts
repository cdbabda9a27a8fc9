import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';

/** Each gets the ids of tables that have just got their names. No transaction is open. */
@Injectable()
export class RegistrationListeners {
  readonly registered: ((caller: Caller, ids: readonly string[]) => Promise<void>)[] = [];
}
