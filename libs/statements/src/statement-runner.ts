import type { Caller } from '#lib/audit';
import { rowsOf, type Rows } from '#lib/core';
import { WeirError } from '#lib/errors';
import { parseStatements, type Statement, type StatementKind, withCurrentNames } from '#lib/sql';
import type { Handlers, Request } from './handler.js';
import type { AllHandlers } from './handlers/index.js';
import { Session, type Context } from './session.js';

export interface StatementResult {
  /** Those of the last statement. They are lazy, and a statement without a result has no columns. */
  readonly rows: Rows;
  /** Those of all statements. */
  readonly warnings: readonly string[];
  /** Of the statements that did only part of their work. */
  readonly failures: readonly string[];
  /** Whether `warnings` and `failures` can grow until the last row has been read. */
  readonly worksWhileRead: boolean;
  readonly context: Context;
}

/** Runs SQL text on the services that own each statement. */
export class StatementRunner {
  constructor(private readonly handlers: readonly Partial<AllHandlers>[]) {}

  /** Parses all statements, then runs them in order until one fails. Each commits by itself. */
  async run(caller: Caller, sql: string, context: Context = {}): Promise<StatementResult> {
    return this.runParsed(caller, parseStatements(sql), new Session(context));
  }

  /** For a door that binds parameters, and keeps what USE and SET chose from one request to the next. */
  async runParsed(
    caller: Caller,
    statements: readonly Statement[],
    session: Session,
  ): Promise<StatementResult> {
    let rows: Rows | void = undefined;
    for (const [index, statement] of statements.entries()) {
      if (caller.signal?.aborted) throw new WeirError('CANCELLED', 'The request was cancelled');
      session.worksWhileRead = false;
      try {
        rows = await this.execute(withCurrentNames(statement, session.context), {
          caller: { ...caller, statement: statement.text },
          session,
        });
        // Rows are lazy, and a statement before the last must still do its work and show its failure.
        if (rows && index < statements.length - 1) for await (const _ of rows.values());
      } catch (error) {
        throw statements.length > 1 ? located(error, statement) : error;
      }
    }
    const { warnings, failures, worksWhileRead } = session;
    return { rows: rows ?? rowsOf([], []), warnings, failures, worksWhileRead, context: session.context };
  }

  private execute<Kind extends StatementKind>(
    statement: Statement<Kind>,
    request: Request,
  ): Promise<Rows | void> {
    const owner = this.handlers.find((handlers) => statement.kind in handlers) as Handlers<StatementKind>;
    const kind: Kind = statement.kind;
    return owner[kind](statement, request);
  }
}

/** In a script, an error says which statement it came from. */
function located(error: unknown, { position }: Statement): unknown {
  if (!(error instanceof WeirError) || error.position) return error;
  return new WeirError(error.code, error.problem, { position, suggestion: error.suggestion, cause: error });
}
