import type { Position } from '#lib/errors';
import {
  type Field,
  type QuerySyntax,
  type Syntax,
  type TagPredicate,
  type WrittenExpression,
} from '#lib/expr';
import type { ErasureStatementFields } from './erasure-statement.js';
import type { FunctionStatementFields } from './function-statement.js';
import type { FunctionPolicyStatementFields, InlinePolicies } from './function-policy-statement.js';
import type { KeyDefinition, KeyStatementFields } from './key-statement.js';
import type { LineageStatementFields } from './lineage-statement.js';
import type { RetentionStatementFields } from './retention-statement.js';
import type { SyncStatementFields } from './sync-statement.js';
import type { RowSource, WriteStatementFields } from './write-statement.js';

export type { PointInTime, SelectSource, WrittenExpression } from '#lib/expr';

/** A dotted name as written, without its backticks. */
export type Name = readonly string[];

export type SecurableKind =
  | 'METASTORE'
  | 'CATALOG'
  | 'SCHEMA'
  | 'TABLE'
  | 'VIEW'
  | 'VOLUME'
  | 'FUNCTION'
  | 'STORAGE CREDENTIAL'
  | 'EXTERNAL LOCATION'
  | 'SHARE'
  | 'TAG';

export type PrincipalKind = 'USER' | 'SERVICE PRINCIPAL' | 'GROUP' | 'RECIPIENT';
export type PolicyKind = 'ROW FILTER' | 'COLUMN MASK';

/** The metastore's name is empty. delta.`/some/path` is a TABLE whose name is ['delta', '/some/path']. */
export interface Target {
  readonly kind: SecurableKind;
  readonly name: Name;
}

export type Pairs = ReadonlyMap<string, string>;

/** In SET TAGS and WITH TAGS. A bare key has a null value. */
export interface TagPair {
  readonly key: string;
  readonly value: string | null;
}

export type MaskSyntax =
  | { readonly kind: 'HIDE' | 'NULL' | 'HASH' }
  | { readonly kind: 'REDACT'; readonly constant?: WrittenExpression }
  | { readonly kind: 'LAST'; readonly count: number }
  | { readonly kind: 'EXPRESSION'; readonly expression: WrittenExpression };

/** What to do when the name is taken: plain CREATE, IF NOT EXISTS, or OR REPLACE. */
export type OnExisting = 'fail' | 'keep' | 'replace';

interface Create {
  readonly name: Name;
  readonly onExisting: OnExisting;
  readonly comment?: string;
}

interface CreatePolicy {
  readonly name: string;
  readonly onExisting: OnExisting;
  readonly on: Target;
  readonly withTags: readonly TagPair[];
  readonly when?: TagPredicate;
  readonly to?: readonly string[];
  readonly except: readonly string[];
  readonly comment?: string;
}

/** Each statement's fields, under its kind. */
export interface StatementFields
  extends
    ErasureStatementFields,
    FunctionStatementFields,
    FunctionPolicyStatementFields,
    SyncStatementFields,
    RetentionStatementFields,
    KeyStatementFields,
    LineageStatementFields,
    WriteStatementFields {
  select: { readonly query: QuerySyntax };
  explain: { readonly query: QuerySyntax; readonly principal?: string };
  planScan: { readonly table: Name; readonly principal: string };
  preview: { readonly query: QuerySyntax; readonly principal: string };
  describeHistory: { readonly table: Name; readonly limit?: number };
  describeDetail: { readonly table: Name };
  refreshTable: { readonly table: Name };

  use: { readonly target: Target };
  createCatalog: Create & { readonly managedLocation?: string };
  createSchema: Create & { readonly managedLocation?: string };
  createTable: Create &
    InlinePolicies & {
      readonly location?: string;
      readonly columns?: readonly Field[];
      readonly keys?: readonly KeyDefinition[];
      readonly source?: RowSource;
      readonly partitionedBy: readonly string[];
      readonly properties: Pairs;
    };
  createView: Create & { readonly columns?: readonly string[]; readonly sql: string };
  alterView: { readonly name: Name; readonly sql: string };
  createVolume: Create & { readonly location?: string };
  createStorageCredential: Create & { readonly options: Pairs };
  alterStorageCredential: { readonly name: Name; readonly options: Pairs };
  createExternalLocation: Create & { readonly url: string; readonly credential?: string };
  drop: { readonly target: Target; readonly ifExists: boolean; readonly cascade: boolean };
  undropTable: { readonly table: { readonly name: Name } | { readonly id: string } };
  showDroppedTables: { readonly schema?: Name };
  rename: { readonly target: Target; readonly to: Name };
  setOwner: { readonly target: Target; readonly owner: string };
  comment: { readonly target: Target; readonly column?: Name; readonly comment: string | null };
  showSecurables: {
    readonly of: Exclude<SecurableKind, 'METASTORE'>;
    readonly parent?: Name;
    readonly like?: string;
  };
  showCreateTable: { readonly table: Name };
  showColumns: { readonly table: Name };
  describe: { readonly target: Target };
  search: { readonly query: string; readonly limit?: number };

  createPrincipal: {
    readonly of: PrincipalKind;
    readonly name: string;
    readonly onExisting: OnExisting;
    readonly attributes: Pairs;
  };
  dropPrincipal: { readonly of: PrincipalKind; readonly name: string; readonly ifExists: boolean };
  renamePrincipal: { readonly of: PrincipalKind; readonly name: string; readonly to: string };
  changeAttributes: {
    readonly of: PrincipalKind;
    readonly name: string;
    readonly set: Pairs;
    readonly unset: readonly string[];
  };
  setActive: { readonly of: PrincipalKind; readonly name: string; readonly active: boolean };
  changeMembers: {
    readonly group: string;
    readonly change: 'add' | 'remove';
    readonly members: readonly string[];
  };
  showPrincipals: {
    readonly of: PrincipalKind;
    readonly like?: string;
    /** In SHOW GROUPS WITH USER or WITH GROUP. */
    readonly holding?: { readonly name: string; readonly kind?: 'GROUP' };
  };
  describePrincipal: { readonly of: PrincipalKind; readonly name: string };
  /** `expires` is a constant expression that gives a time; EXPIRES IN 2 DAYS arrives as now plus that interval. */
  createToken: { readonly principal?: string; readonly expires?: Syntax; readonly comment?: string };
  revokeToken: { readonly id: string };
  showIdentities: { readonly principal?: string };
  unlinkIdentity: { readonly name: string };
  showTokens: { readonly principal?: string };
  createAccessKey: StatementFields['createToken'];
  revokeAccessKey: { readonly accessKeyId: string };
  showAccessKeys: { readonly principal?: string };
  prepareTable: { readonly table: Name; readonly version?: number; readonly principal?: string };

  /** Privileges are in upper case with single spaces. Whether they exist is not the grammar's concern. */
  changeGrants: {
    readonly change: 'GRANT' | 'DENY' | 'REVOKE';
    /** For REVOKE DENY. */
    readonly effect?: 'DENY';
    readonly privileges: readonly string[];
    readonly on: Target;
    readonly principals: readonly string[];
  };
  showGrants: { readonly on: Target; readonly principal?: string };
  showGrantsTo: { readonly principal: string; readonly of?: 'RECIPIENT' };
  explainAccess: { readonly table: Name; readonly principal?: string };
  showAccess: { readonly table: Name; readonly column?: Name; readonly asOf?: Syntax };

  createShare: Create;
  shareTable: { readonly share: Name; readonly table: Name; readonly as?: Name; readonly history: boolean };
  unshareTable: { readonly share: Name; readonly table: Name };
  showSharedTables: { readonly share: Name };
  createRecipient: {
    readonly name: string;
    readonly onExisting: OnExisting;
    readonly attributes?: Pairs;
    readonly expires?: Syntax;
  };
  rotateToken: { readonly recipient: string; readonly expires?: Syntax; readonly oldExpire?: Syntax };
  createProfile: { readonly principal?: string; readonly expires?: Syntax };

  createTag: Create & { readonly allowedValues?: readonly string[]; readonly propagates?: boolean };
  setTagPropagation: { readonly name: Name; readonly propagates: boolean | null };
  setTagValues: { readonly name: Name; readonly allowedValues: readonly string[] | null };
  changeTags: {
    readonly target: Target;
    readonly column?: Name;
    readonly set: readonly TagPair[];
    readonly unset: readonly string[];
    /** In SET TAG ON. */
    readonly keepValues?: true;
  };
  rebindColumn: { readonly table: Name; readonly column: Name; readonly to: Name };
  showTags: { readonly on: Target };

  createRowFilter: CreatePolicy & { readonly restrictive: boolean; readonly expression: WrittenExpression };
  createColumnMask: CreatePolicy & {
    readonly column?: Name;
    readonly matchColumns?: TagPredicate;
    readonly mask: MaskSyntax;
  };
  dropPolicy: {
    readonly of?: PolicyKind;
    readonly name: string;
    readonly on: Target;
    readonly ifExists: boolean;
  };
  renamePolicy: { readonly of: PolicyKind; readonly name: string; readonly on: Target; readonly to: string };
  showPolicies: { readonly of?: PolicyKind; readonly on: Target; readonly effective?: true };
  showFindings: { readonly on?: Target };

  showOwned: { readonly owner: string };
  reassignOwned: { readonly owner: string; readonly to: string };

  showJobs: { readonly on?: Target; readonly limit?: number };
  showJob: { readonly id: string };
  cancelJob: { readonly id: string };
  showQueries: Record<never, never>;
  cancelQuery: { readonly id: string };
  rotateKeys: { readonly catalog?: Name };

  showAudit: {
    readonly on?: Target;
    readonly principal?: string;
    readonly tag?: TagPair;
    readonly served?: 'CLEAR' | 'MASKED';
    readonly since?: Syntax;
    readonly until?: Syntax;
    readonly limit?: number;
  };
  showTagAccess: { readonly tag: TagPair; readonly within?: Target; readonly asOf?: Syntax };
  showPrincipalAccess: { readonly principal: string; readonly within?: Target; readonly asOf?: Syntax };
  showAuditHead: Record<never, never>;
  verifyAudit: { readonly head?: string };
}

export type StatementKind = keyof StatementFields;

export type Statement<Kind extends StatementKind = StatementKind> = {
  [K in Kind]: StatementFields[K] & {
    readonly kind: K;
    /** The statement as written, with its secrets blanked: safe for the audit trail. */
    readonly text: string;
    readonly position: Position;
  };
}[Kind];
