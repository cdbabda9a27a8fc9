import type { StatementKind } from '#lib/sql';
import type { Handlers } from '../handler.js';
import { AccessStatements } from './access.js';
import { AuditStatements } from './audit.js';
import { BrowsingStatements } from './browsing.js';
import { DroppedTableStatements } from './dropped.js';
import { FunctionStatements } from './functions.js';
import { GatewayStatements } from './gateway.js';
import { ErasureStatements } from './erasure.js';
import { JobStatements } from './jobs.js';
import { KeyStatements } from './keys.js';
import { LineageReviewStatements } from './lineage-review.js';
import { LineageStatements } from './lineage.js';
import { NamespaceStatements } from './namespace.js';
import { OwnershipStatements } from './ownership.js';
import { PolicyStatements } from './policies.js';
import { PrincipalStatements } from './principals.js';
import { ReadingStatements } from './reading.js';
import { RetentionStatements } from './retention.js';
import { RunningQueryStatements } from './running-queries.js';
import { SharingStatements } from './sharing.js';
import { StorageStatements } from './storage.js';
import { SyncStatements } from './sync.js';
import { TableKeyStatements } from './table-keys.js';
import { TagStatements } from './tags.js';
import { ViewStatements } from './views.js';
import { WritingStatements } from './writing.js';

/** Each class handles the statements for which it has a method of the same name. */
export const HANDLER_CLASSES = [
  AccessStatements,
  AuditStatements,
  BrowsingStatements,
  DroppedTableStatements,
  FunctionStatements,
  GatewayStatements,
  ErasureStatements,
  JobStatements,
  KeyStatements,
  LineageReviewStatements,
  LineageStatements,
  NamespaceStatements,
  OwnershipStatements,
  PolicyStatements,
  PrincipalStatements,
  ReadingStatements,
  RetentionStatements,
  RunningQueryStatements,
  SharingStatements,
  StorageStatements,
  SyncStatements,
  TableKeyStatements,
  TagStatements,
  ViewStatements,
  WritingStatements,
] as const;

type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;
type Methods<Class> = Class extends unknown ? Pick<Class, keyof Class> : never;
type Complete<All extends Handlers<StatementKind>> = All;

/** Stops compiling when a statement has no handler. */
export type AllHandlers = Complete<Intersection<Methods<InstanceType<(typeof HANDLER_CLASSES)[number]>>>>;
