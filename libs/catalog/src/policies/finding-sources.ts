import { Injectable } from '@nestjs/common';
import type { HealthFinding } from '#lib/core';
import type { Policy, PolicyFinding, Securable, Subject } from '#lib/policy';
import type { RegisteredTable } from '../tables/registered-table.js';

type UpperSnakeCase<Kind extends string> = Kind extends `${infer A}-${infer B}`
  ? Uppercase<`${A}_${B}`>
  : never;

export interface Finding {
  readonly kind:
    | PolicyFinding['kind']
    | 'POLICY_MATCHES_NOTHING'
    | 'UNKNOWN_GROUP'
    | 'TABLE_UNREADABLE'
    | 'VIEW_OWNER_DISABLED'
    | 'UNMASKED_COPY'
    | 'UNFILTERED_COPY'
    | 'MISLEADING_TAG'
    | 'TAGGED_COLUMN_VANISHED'
    | 'COMMIT_REPLACED'
    | 'RETENTION_PROPERTY_INVALID'
    | 'RETENTION_BELOW_FLOOR'
    | 'PROPERTY_SPELLING'
    | 'SYNC_FAILING'
    | 'TABLES_VANISHED'
    | UpperSnakeCase<HealthFinding['kind']>;
  readonly object: Pick<Securable, 'kind' | 'fullName'>;
  readonly policies: readonly string[];
  /** Those of `policies` that are themselves at fault, since a name alone may be that of several. */
  readonly faultyPolicies?: readonly Pick<Policy, 'kind' | 'name' | 'on'>[];
  readonly unbound?: PolicyFinding['unbound'];
  readonly column: string | null;
  readonly message: string;
  /** The message without its advice, where that names a statement or a command. */
  readonly problem?: string | undefined;
}

/** Another service's work on what the subject manages within the scope. No scope stands for the metastore. */
export type InScope<Result> = (subject: Subject, scope: Securable | undefined) => Promise<Result>;

export interface FindingSource {
  /** Runs inside a read, and names more tables whose logs are to be read first. */
  readonly tablesToRefresh?: InScope<RegisteredTable[]>;
  /** Runs next, outside any transaction, so it may look at storage. */
  readonly prepare?: InScope<void>;
  /** Hears what a health check that someone asked for has found. */
  readonly checked?: (table: RegisteredTable, findings: readonly HealthFinding[]) => Promise<void>;
  /** Runs last, inside the read. */
  readonly find: InScope<Finding[]>;
}

/** Lets other services add to SHOW FINDINGS. */
@Injectable()
export class FindingSources {
  readonly registered: FindingSource[] = [];
}
