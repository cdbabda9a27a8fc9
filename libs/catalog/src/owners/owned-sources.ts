import { Injectable } from '@nestjs/common';
import type { AuditObject } from '#lib/audit';
import type { Principal } from '#lib/identity';
import type { SecurableKind, Subject } from '#lib/policy';

export interface OwnedObject {
  readonly kind: SecurableKind | 'DROPPED TABLE' | 'SYNC SCHEDULE' | 'ERASURE';
  readonly id: string;
  /** Its full name, or for a schedule or an erasure that of what it works on. */
  readonly name: string;
}

/** An owned object as one subject finds it. */
export interface Holding extends OwnedObject {
  /** What the audit record of a new owner is about. */
  readonly audited: AuditObject;
  /** Why the subject cannot give it away, if so. */
  readonly staysBecause?: string | undefined;
}

export interface OwnedSource {
  /** Those that the subject may see. */
  list(subject: Subject, owner: Principal): Promise<Holding[]>;
  /** Absent where nothing that it lists can be given away. */
  give?(ids: readonly string[], heir: Principal): Promise<void>;
}

/** Lets other services add to SHOW OBJECTS OWNED BY and REASSIGN OWNED BY. */
@Injectable()
export class OwnedSources {
  readonly registered: OwnedSource[] = [];
}
