// The actions of a Delta log, under the protocol's own field names. An optional field that the log gives
// as null is left out. Times are milliseconds since 1970.

export type StringMap = Readonly<Record<string, string | null>>;

export interface DeletionVectorDescriptor {
  /** Relative to the table by UUID, inline, or by absolute path. */
  readonly storageType: 'u' | 'i' | 'p';
  readonly pathOrInlineDv: string;
  readonly offset?: number;
  readonly sizeInBytes: number;
  readonly cardinality: number;
}

export interface AddAction {
  readonly path: string;
  /** By physical column name. */
  readonly partitionValues: StringMap;
  readonly size: number;
  readonly modificationTime: number;
  readonly dataChange: boolean;
  /** JSON text. */
  readonly stats?: string;
  readonly tags?: StringMap;
  readonly deletionVector?: DeletionVectorDescriptor;
  readonly baseRowId?: number;
  readonly defaultRowCommitVersion?: number;
  readonly clusteringProvider?: string;
}

export interface RemoveAction {
  readonly path: string;
  readonly deletionTimestamp?: number;
  readonly dataChange: boolean;
  readonly extendedFileMetadata?: boolean;
  readonly partitionValues?: StringMap;
  readonly size?: number;
  readonly stats?: string;
  readonly tags?: StringMap;
  readonly deletionVector?: DeletionVectorDescriptor;
  readonly baseRowId?: number;
  readonly defaultRowCommitVersion?: number;
}

export interface CdcAction {
  readonly path: string;
  readonly partitionValues: StringMap;
  readonly size: number;
  readonly tags?: StringMap;
}

export interface MetadataAction {
  readonly id: string;
  readonly name?: string;
  readonly description?: string;
  readonly format: { readonly provider: string; readonly options: StringMap };
  readonly schemaString: string;
  readonly partitionColumns: readonly string[];
  readonly createdTime?: number;
  readonly configuration: StringMap;
}

export interface ProtocolAction {
  readonly minReaderVersion: number;
  readonly minWriterVersion: number;
  readonly readerFeatures?: readonly string[];
  readonly writerFeatures?: readonly string[];
}

export interface TransactionAction {
  readonly appId: string;
  /** The application chooses it, and may use all 64 bits. */
  readonly version: bigint;
  readonly lastUpdated?: number;
}

export interface DomainMetadataAction {
  readonly domain: string;
  readonly configuration: string;
  readonly removed: boolean;
}

export interface SidecarAction {
  readonly path: string;
  readonly sizeInBytes?: number;
}

/** Free-form and self-reported. */
export type CommitInfo = Readonly<Record<string, unknown>>;

/** One line of a log file, in the shape that it has there: exactly one key is set. */
export interface Action {
  readonly add?: AddAction;
  readonly remove?: RemoveAction;
  readonly cdc?: CdcAction;
  readonly metaData?: MetadataAction;
  readonly protocol?: ProtocolAction;
  readonly txn?: TransactionAction;
  readonly domainMetadata?: DomainMetadataAction;
  readonly commitInfo?: CommitInfo;
  readonly sidecar?: SidecarAction;
  readonly checkpointMetadata?: { readonly version: number };
}

export interface CommitSummary {
  readonly version: number;
  /** The in-commit timestamp where the table has them, and otherwise when the commit file was written. */
  readonly timestamp: Date;
  readonly operation: string | undefined;
  readonly commitInfo: CommitInfo | undefined;
}

export interface Commit extends CommitSummary {
  readonly actions: readonly Action[];
}
