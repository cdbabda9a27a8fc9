import { Injectable } from '@nestjs/common';
import type { Principal } from './principal.js';

/** Lets other libraries refuse a change to a principal. */
@Injectable()
export class PrincipalGuards {
  /** Each runs inside an admin's change, and throws to refuse it. */
  readonly beforeDrop = new Set<(principal: Principal) => Promise<void>>();
}
