import type { Caller } from '#lib/audit';
import type { Rows } from '#lib/core';
import type { Statement, StatementKind } from '#lib/sql';
import type { Session } from './session.js';

export interface Request {
  readonly caller: Caller;
  readonly session: Session;
}

/** Resolves to the statement's rows, if it has any. */
export type Handler<Kind extends StatementKind> = (
  statement: Statement<Kind>,
  request: Request,
) => Promise<Rows | void>;

/** A class that handles some statements, each in the method named for its kind. */
export type Handlers<Kinds extends StatementKind> = { readonly [Kind in Kinds]: Handler<Kind> };
