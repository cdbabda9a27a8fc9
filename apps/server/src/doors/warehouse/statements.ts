import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { hasCode } from '#lib/errors';
import type { ConfirmableRows } from '#lib/governed-read';
import {
  type DriverStatement,
  formatName,
  parseDriverStatement,
  parseName,
  parseStatements,
  type Statement,
} from '#lib/sql';
import { type Context, Session, type StatementResult, StatementRunner } from '#lib/statements';
import { KeyListings } from './metadata/key-listings.js';
import { VERSION } from './metadata/server-info.js';
import { ShowStatements } from './metadata/show-statements.js';
import { parametersOf } from './parameters.js';
import { listed, noRows, type Result, text } from './results/result.js';
import { assertComplete, commandResult, queryResult } from './results/statement-result.js';
import type { WarehouseSession } from './sessions/sessions.js';
import { DriverSettings, isDriverSetting } from './sessions/settings.js';
import type { Request } from './thrift/cli-types.js';

/** Runs a session's SQL. Everything but what only drivers send goes to the runner that all doors share. */
@Injectable()
export class WarehouseStatements {
  constructor(
    private readonly runner: StatementRunner,
    private readonly show: ShowStatements,
    private readonly keys: KeyListings,
  ) {}

  /** Drivers ask for the schema `default` unless told otherwise, so that one need not exist. */
  async enter(caller: Caller, session: WarehouseSession, { catalog, schema }: Context): Promise<void> {
    if (catalog) await this.use(caller, session, 'CATALOG', [catalog]);
    if (!schema || (schema === 'default' && !catalog)) return;
    await this.use(caller, session, 'SCHEMA', catalog ? [schema] : parseName(schema)).catch(
      (error: unknown) => {
        if (schema !== 'default' || !hasCode(error, 'NOT_FOUND')) throw error;
      },
    );
  }

  async execute(
    caller: Caller,
    session: WarehouseSession,
    request: Request<'ExecuteStatement'>,
  ): Promise<Result> {
    const { statement: sql = '' } = request;
    new DriverSettings().configure(request.confOverlay);
    const special = parseDriverStatement(sql);
    if (special && (special.kind !== 'set' || isDriverSetting(special.name)))
      return this.forDriver(caller, session, special);

    const statements = parseStatements(sql, parametersOf(request.parameters));
    const last = statements.at(-1);
    if (last?.kind === 'showSecurables' && statements.length === 1) {
      const listing = await this.show.securables(caller, last, session.statements);
      if (listing) return listing;
    }
    const outcome = await this.run(caller, session, statements);
    if (last?.kind === 'select' || last?.kind === 'preview') {
      assertComplete(outcome);
      return {
        ...queryResult(outcome, request),
        assertReadable: (now) => (outcome.rows as ConfirmableRows).confirm(now),
      };
    }
    if (last?.kind === 'describe' && ['TABLE', 'VIEW'].includes(last.target.kind)) {
      assertComplete(outcome);
      const name = new Session(outcome.context).table(last.target.name);
      const isExtended = /^\w+\s+(TABLE\s+)?EXTENDED\s/i.test(last.text);
      return {
        ...(await this.show.description(caller, name, outcome.rows, isExtended)),
        warnings: outcome.warnings,
      };
    }
    return commandResult(outcome, request);
  }

  private async run(
    caller: Caller,
    session: WarehouseSession,
    statements: readonly Statement[],
  ): Promise<StatementResult> {
    const { context, writeSettings } = session.statements;
    const own = new Session(context, writeSettings);
    try {
      return await this.runner.runParsed(caller, statements, own);
    } finally {
      // A statement that ran beside a USE must not undo it.
      if (own.context !== context) session.statements.context = own.context;
    }
  }

  private async use(
    caller: Caller,
    session: WarehouseSession,
    kind: string,
    name: readonly string[],
  ): Promise<void> {
    await this.run(caller, session, parseStatements(`USE ${kind} ${formatName(name)}`));
  }

  private async forDriver(
    caller: Caller,
    session: WarehouseSession,
    statement: DriverStatement,
  ): Promise<Result> {
    const { settings } = session;
    const settingRows = (rows: (string | undefined)[][]): Result =>
      listed([rows], { key: text((row) => row[0]), value: text((row) => row[1]) });
    switch (statement.kind) {
      case 'list':
        return this.show.listing(caller, statement);
      case 'listKeys':
        return this.keys.show(caller, statement.table, statement.of);
      case 'listSettings':
        return settingRows([...settings.values]);
      case 'set':
        if (statement.value !== undefined) settings.set(statement.name, statement.value);
        // Drivers read this one from the first column.
        else if (/^autocommit$/i.test(statement.name))
          return listed([['true']], { value: text((row) => row) });
        return settingRows([[statement.name, settings.get(statement.name)]]);
      case 'setCatalog':
        await this.use(caller, session, 'CATALOG', [statement.catalog]);
        return noRows();
      case 'selectFacts': {
        const { catalog, schema } = session.statements.context;
        const facts = { current_catalog: catalog, current_schema: schema, version: VERSION };
        return listed(
          [[facts]],
          Object.fromEntries(statement.facts.map(({ fact, name }) => [name, text(() => facts[fact])])),
        );
      }
    }
  }
}
