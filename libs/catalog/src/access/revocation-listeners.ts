import { Injectable } from '@nestjs/common';
import type { Grant } from '#lib/policy';

type Listener = (revoked: readonly Grant[]) => Promise<void>;

/** Lets what rests on a grant end with it, in the transaction that revokes. */
@Injectable()
export class RevocationListeners {
  private readonly listeners: Listener[] = [];

  register(listener: Listener): void {
    this.listeners.push(listener);
  }

  async tell(revoked: readonly Grant[]): Promise<void> {
    if (revoked.length > 0) for (const listener of this.listeners) await listener(revoked);
  }
}
