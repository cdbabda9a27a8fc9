import {
  binary,
  bool,
  type Codec,
  double,
  i16,
  i32,
  i64,
  i8,
  list,
  long,
  map,
  recursive,
  string,
  struct,
  type TypeOf,
} from './codecs.js';

// The part of HiveServer2's TCLIService that Weir uses. Fields numbered from 1281 are Databricks' additions.

export const PROTOCOL = { hive6: 5, hive10: 9, spark1: 0xa501, spark8: 0xa508 } as const;
export const STATUS_CODE = { success: 0, error: 3, invalidHandle: 4 } as const;
export const OPERATION_STATE = { running: 1, finished: 2, cancelled: 3, failed: 5, timedOut: 8 } as const;
export const ORIENTATION = { next: 0, absolute: 3, first: 4 } as const;
export const RESULT_FORMAT = { arrow: 0, columns: 1 } as const;
export const FETCH_LOG = 1;
export const OPERATION_TYPE = {
  statement: 0,
  typeInfo: 1,
  catalogs: 2,
  schemas: 3,
  tables: 4,
  tableTypes: 5,
  columns: 6,
  functions: 7,
  other: 8,
} as const;

const STATUS = struct({
  statusCode: [1, i32],
  infoMessages: [2, list(string)],
  sqlState: [3, string],
  errorMessage: [5, string],
  displayMessage: [6, string],
});
const status = [1, STATUS] as const;

const HANDLE = struct({ guid: [1, binary], secret: [2, binary] });
const SESSION_HANDLE = struct({ sessionId: [1, HANDLE] });
const OPERATION_HANDLE = struct({
  operationId: [1, HANDLE],
  operationType: [2, i32],
  hasResultSet: [3, bool],
});
const sessionHandle = [1, SESSION_HANDLE] as const;
const operationHandle = [1, OPERATION_HANDLE] as const;
const NAMESPACE = struct({ catalogName: [1, string], schemaName: [2, string] });

const QUALIFIERS = struct({ qualifiers: [1, map(struct({ i32Value: [1, i32] }))] });
const TYPE_ENTRY = struct({
  primitiveEntry: [1, struct({ type: [1, i32], typeQualifiers: [2, QUALIFIERS] })],
});
const COLUMN_DESC = struct({
  columnName: [1, string],
  typeDesc: [2, struct({ types: [1, list(TYPE_ENTRY)] })],
  position: [3, i32],
});

const valuesOf = <T>(
  item: Codec<T>,
): Codec<{ values?: readonly T[] | undefined; nulls?: Uint8Array | undefined }> =>
  struct({ values: [1, list(item)], nulls: [2, binary] });
const COLUMN = struct({
  boolVal: [1, valuesOf(bool)],
  byteVal: [2, valuesOf(i8)],
  i16Val: [3, valuesOf(i16)],
  i32Val: [4, valuesOf(i32)],
  i64Val: [5, valuesOf(i64)],
  doubleVal: [6, valuesOf(double)],
  stringVal: [7, valuesOf(string)],
  binaryVal: [8, valuesOf(binary)],
});
const ROW_SET = struct({
  startRowOffset: [1, long],
  rows: [2, list(struct({}))],
  columns: [3, list(COLUMN)],
  arrowBatches: [1281, list(struct({ batch: [1, binary], rowCount: [2, long] }))],
});

export interface ParameterArgument {
  readonly type?: string | undefined;
  readonly value?: string | undefined;
  readonly arguments?: readonly ParameterArgument[] | undefined;
}
const ARGUMENT: Codec<ParameterArgument> = struct({
  type: [1, string],
  value: [2, string],
  arguments: [3, list(recursive(() => ARGUMENT))],
});
const PARAMETER = struct({
  ordinal: [1, i32],
  name: [2, string],
  type: [3, string],
  value: [4, struct({ stringValue: [1, string], doubleValue: [2, double], booleanValue: [3, bool] })],
  arguments: [5, list(ARGUMENT)],
});

const DONE = struct({ status });
const OPERATION_STATUS = struct({
  status,
  operationState: [2, i32],
  sqlState: [3, string],
  errorMessage: [5, string],
  hasResultSet: [9, bool],
  numModifiedRows: [11, long],
  displayMessage: [1281, string],
});
const METADATA = struct({
  status,
  schema: [2, struct({ columns: [1, list(COLUMN_DESC)] })],
  resultFormat: [1281, i32],
  lz4Compressed: [1282, bool],
  arrowSchema: [1283, binary],
  isStagingOperation: [1287, bool],
});
const FETCHED = struct({
  status,
  hasMoreRows: [2, bool],
  results: [3, ROW_SET],
  resultSetMetadata: [1281, METADATA],
});
const DIRECT_RESULTS = struct({
  operationStatus: [1, OPERATION_STATUS],
  resultSetMetadata: [2, METADATA],
  resultSet: [3, FETCHED],
  closeOperation: [4, DONE],
});
const STARTED = struct({
  status,
  operationHandle: [2, OPERATION_HANDLE],
  directResults: [1281, DIRECT_RESULTS],
});

const getDirectResults = [1281, struct({ maxRows: [1, long], maxBytes: [2, long] })] as const;
const LISTING = { sessionHandle, getDirectResults, runAsync: [1282, bool] } as const;
const IN_SCHEMAS = { ...LISTING, catalogName: [2, string], schemaName: [3, string] } as const;
const ON_OPERATION = struct({ operationHandle });

/** Each method's request and response. */
export const METHODS = {
  OpenSession: [
    struct({
      clientProtocol: [1, i32],
      configuration: [4, map(string)],
      sparkProtocol: [1282, long],
      initialNamespace: [1284, NAMESPACE],
    }),
    struct({
      status,
      serverProtocolVersion: [2, i32],
      sessionHandle: [3, SESSION_HANDLE],
      configuration: [4, map(string)],
      initialNamespace: [1284, NAMESPACE],
      canUseMultipleCatalogs: [1285, bool],
    }),
  ],
  CloseSession: [struct({ sessionHandle }), DONE],
  GetInfo: [
    struct({ sessionHandle, infoType: [2, i32] }),
    struct({ status, infoValue: [2, struct({ stringValue: [1, string], lenValue: [6, long] })] }),
  ],
  ExecuteStatement: [
    struct({
      sessionHandle,
      statement: [2, string],
      confOverlay: [3, map(string)],
      runAsync: [4, bool],
      queryTimeout: [5, long],
      getDirectResults,
      canReadArrowResult: [1282, bool],
      useArrowNativeTypes: [1286, struct({ timestamps: [1, bool], decimals: [2, bool], nested: [3, bool] })],
      resultRowLimit: [1287, long],
      parameters: [1288, list(PARAMETER)],
    }),
    STARTED,
  ],
  GetTypeInfo: [struct(LISTING), STARTED],
  GetCatalogs: [struct(LISTING), STARTED],
  GetSchemas: [struct(IN_SCHEMAS), STARTED],
  GetTables: [struct({ ...IN_SCHEMAS, tableName: [4, string], tableTypes: [5, list(string)] }), STARTED],
  GetTableTypes: [struct(LISTING), STARTED],
  GetColumns: [struct({ ...IN_SCHEMAS, tableName: [4, string], columnName: [5, string] }), STARTED],
  GetFunctions: [struct({ ...IN_SCHEMAS, functionName: [4, string] }), STARTED],
  GetPrimaryKeys: [struct({ ...IN_SCHEMAS, tableName: [4, string] }), STARTED],
  GetCrossReference: [
    struct({
      ...LISTING,
      parentCatalogName: [2, string],
      parentSchemaName: [3, string],
      parentTableName: [4, string],
      foreignCatalogName: [5, string],
      foreignSchemaName: [6, string],
      foreignTableName: [7, string],
    }),
    STARTED,
  ],
  GetOperationStatus: [ON_OPERATION, OPERATION_STATUS],
  CancelOperation: [ON_OPERATION, DONE],
  CloseOperation: [ON_OPERATION, DONE],
  GetResultSetMetadata: [ON_OPERATION, METADATA],
  FetchResults: [
    struct({
      operationHandle,
      orientation: [2, i32],
      maxRows: [3, long],
      fetchType: [4, i16],
      maxBytes: [1281, long],
      startRowOffset: [1282, long],
      includeResultSetMetadata: [1283, bool],
    }),
    FETCHED,
  ],
} as const;

export type Method = keyof typeof METHODS;
export type Request<M extends Method> = TypeOf<(typeof METHODS)[M][0]>;
export type Response<M extends Method> = TypeOf<(typeof METHODS)[M][1]>;
export type Status = TypeOf<typeof STATUS>;
export type Handle = TypeOf<typeof HANDLE>;
export type Parameter = TypeOf<typeof PARAMETER>;
export type ThriftColumn = TypeOf<typeof COLUMN>;

export const SUCCESS: Status = { statusCode: STATUS_CODE.success };
