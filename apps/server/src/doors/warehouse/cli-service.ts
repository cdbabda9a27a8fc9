import { Injectable } from '@nestjs/common';
import { WeirError } from '#lib/errors';
import { CatalogWalker, type Patterns, RELATION_KINDS } from './metadata/catalog-walker.js';
import * as listings from './metadata/jdbc-listings.js';
import { KeyListings } from './metadata/key-listings.js';
import { NamePattern } from './metadata/name-pattern.js';
import { serverInfo } from './metadata/server-info.js';
import { type CallContext, OperationCalls } from './operation-calls.js';
import { Sessions, WarehouseSession } from './sessions/sessions.js';
import { WarehouseStatements } from './statements.js';
import { type Method, PROTOCOL, type Request, type Response, SUCCESS } from './thrift/cli-types.js';

export type Handlers = {
  readonly [M in Method]: (context: CallContext, request: Request<M>) => Promise<Response<M>>;
};

/** HiveServer2's service: one handler for each method. */
@Injectable()
export class CliService {
  readonly handlers: Handlers = {
    OpenSession: (context, request) => this.openSession(context, request),
    CloseSession: async ({ caller }, { sessionHandle }) => {
      await this.sessions.close(caller, this.sessions.session(caller, sessionHandle?.sessionId));
      return { status: SUCCESS };
    },
    GetInfo: async ({ caller }, { sessionHandle, infoType }) => {
      this.sessions.session(caller, sessionHandle?.sessionId);
      return { status: SUCCESS, infoValue: serverInfo(caller, infoType) };
    },
    ExecuteStatement: (context, request) =>
      this.operations.start(context, request, 'statement', (caller, session) =>
        this.statements.execute(caller, session, request),
      ),
    GetTypeInfo: (context, request) =>
      this.operations.start(context, request, 'typeInfo', async () => listings.typeInfo()),
    GetCatalogs: (context, request) =>
      this.operations.start(context, request, 'catalogs', async (caller) =>
        listings.catalogs(await this.walker.catalogs(caller, NamePattern.ALL)),
      ),
    GetSchemas: (context, request) =>
      this.operations.start(context, request, 'schemas', async (caller) =>
        listings.schemas(this.walker.schemas(caller, patternsOf(request))),
      ),
    GetTables: (context, request) =>
      this.operations.start(context, request, 'tables', async (caller) => {
        const types = request.tableTypes?.map((type) => type.toUpperCase()) ?? [];
        const kinds = RELATION_KINDS.filter((kind) => types.length === 0 || types.includes(kind));
        return listings.tables(this.walker.relations(caller, patternsOf(request), kinds));
      }),
    GetTableTypes: (context, request) =>
      this.operations.start(context, request, 'tableTypes', async () => listings.tableTypes()),
    GetColumns: (context, request) =>
      this.operations.start(context, request, 'columns', async (caller, { speaksSpark }) =>
        // Databricks' drivers add the 1 that JDBC starts from.
        listings.columns(this.walker.columns(caller, patternsOf(request)), speaksSpark ? 0 : 1),
      ),
    GetFunctions: (context, request) =>
      this.operations.start(context, request, 'functions', async () =>
        listings.functions(NamePattern.jdbc(request.functionName)),
      ),
    GetPrimaryKeys: (context, request) =>
      this.operations.start(context, request, 'other', (caller) =>
        this.keys.primaryKeys(caller, [request.catalogName, request.schemaName, request.tableName]),
      ),
    GetCrossReference: (context, request) =>
      this.operations.start(context, request, 'other', (caller) =>
        this.keys.crossReferences(
          caller,
          [request.parentCatalogName, request.parentSchemaName, request.parentTableName],
          [request.foreignCatalogName, request.foreignSchemaName, request.foreignTableName],
        ),
      ),
    GetOperationStatus: (context, request) => this.operations.status(context, request),
    GetResultSetMetadata: (context, request) => this.operations.metadata(context, request),
    FetchResults: (context, request) => this.operations.fetch(context, request),
    CancelOperation: (context, request) => this.operations.cancel(context, request),
    CloseOperation: (context, request) => this.operations.close(context, request),
  };

  constructor(
    private readonly sessions: Sessions,
    private readonly operations: OperationCalls,
    private readonly statements: WarehouseStatements,
    private readonly walker: CatalogWalker,
    private readonly keys: KeyListings,
  ) {}

  private async openSession(
    { caller }: CallContext,
    request: Request<'OpenSession'>,
  ): Promise<Response<'OpenSession'>> {
    const { configuration, initialNamespace: { catalogName, schemaName } = {} } = request;
    const offered = request.sparkProtocol ?? request.clientProtocol ?? PROTOCOL.hive10;
    if (offered < PROTOCOL.hive6)
      throw new WeirError('NOT_SUPPORTED', "Weir needs version 6 or later of Hive's protocol");
    const session = new WarehouseSession(offered >= PROTOCOL.spark1);
    session.settings.configure(configuration);
    await this.statements.enter(caller, session, {
      catalog: catalogName ?? configuration?.get('use:catalog'),
      schema: schemaName ?? configuration?.get('use:database'),
    });
    const { catalog, schema } = session.statements.context;
    return {
      status: SUCCESS,
      // Parameters came with version 8. The Python driver sends them although it offers 7.
      serverProtocolVersion: session.speaksSpark ? PROTOCOL.spark8 : Math.min(offered, PROTOCOL.hive10),
      sessionHandle: { sessionId: await this.sessions.open(caller, session) },
      configuration: new Map(),
      initialNamespace: { catalogName: catalog, schemaName: schema },
      canUseMultipleCatalogs: true,
    };
  }
}

function patternsOf(request: Request<'GetColumns'>): Patterns<'catalog' | 'schema' | 'table' | 'column'> {
  return {
    catalog: NamePattern.jdbc(request.catalogName),
    schema: NamePattern.jdbc(request.schemaName),
    table: NamePattern.jdbc(request.tableName),
    column: NamePattern.jdbc(request.columnName),
  };
}
