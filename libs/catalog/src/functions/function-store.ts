import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  calleesFirst,
  functionBindingsOf,
  type Calls,
  type FunctionBindings,
  type FunctionDefinition,
  type Subject,
} from '#lib/policy';
import type { SnapshotPart } from '#lib/store';
import { Database } from '#lib/store/internal';
import { FunctionEntity } from './function.entity.js';

export const FUNCTION_COLUMNS =
  'functions.id, functions.name, parameters, returns, body, result_type AS "resultType", calls, groups, mapping';

const FUNCTION_RECORDS: SnapshotPart<FunctionDefinition> = {
  name: 'functions',
  query: `SELECT ${FUNCTION_COLUMNS} FROM functions`,
};

/** What reaches a function, directly or through others. */
export interface Users {
  /** Each after those that it calls. */
  readonly functions: readonly FunctionDefinition[];
  readonly policies: readonly { readonly id: string; readonly onId: string }[];
  readonly viewIds: readonly string[];
}

/** Loads and saves what functions consist of. It checks no access. */
@Injectable()
export class FunctionStore {
  /** Each runs inside the change that replaces one of a view's functions, and throws to undo it. */
  readonly renewView = new Set<(caller: Caller, subject: Subject, viewId: string) => Promise<void>>();

  constructor(private readonly database: Database) {
    database.keepInMemory(FUNCTION_RECORDS);
  }

  async get(id: string): Promise<FunctionDefinition> {
    const [definition] = await this.byIds([id]);
    if (!definition) throw new Error(`${id} is not a function`);
    return definition;
  }

  async byIds(ids: readonly string[]): Promise<FunctionDefinition[]> {
    return this.database.lookUp(FUNCTION_RECORDS, 'id', ids);
  }

  /** Today's definitions. `kept` stand in for those that were dropped while their policy's table was. */
  async bindingsOf(
    calls: Calls,
    kept: readonly FunctionDefinition[] = [],
  ): Promise<FunctionBindings | undefined> {
    const found = new Map<string, FunctionDefinition>();
    let wanted = calls.map(([, id]) => id);
    while (wanted.length > 0) {
      const level = [...kept.filter(({ id }) => wanted.includes(id)), ...(await this.byIds(wanted))];
      for (const definition of level) found.set(definition.id, definition);
      wanted = level.flatMap((each) => each.calls.map(([, id]) => id)).filter((id) => !found.has(id));
    }
    return functionBindingsOf(calls, (id) => found.get(id));
  }

  /** What has become of the functions since these copies were made. A replacement counts before a drop. */
  async fateOf(copies: readonly FunctionDefinition[]): Promise<'same' | 'replaced' | 'dropped'> {
    if (copies.length === 0) return 'same';
    const today = await this.byIds(copies.map(({ id }) => id));
    if (today.some((each) => !copies.some((copy) => isDeepStrictEqual({ ...each }, copy)))) return 'replaced';
    return today.length < copies.length ? 'dropped' : 'same';
  }

  async usersOf(id: string): Promise<Users> {
    const functions = await this.database.query<FunctionDefinition>(
      `WITH RECURSIVE callers (id) AS (
         SELECT $1::uuid UNION
         SELECT functions.id FROM functions JOIN callers ON calls @> jsonb_build_array(jsonb_build_array(callers.id)))
       SELECT ${FUNCTION_COLUMNS} FROM functions JOIN callers USING (id) WHERE id <> $1 ORDER BY name, id`,
      [id],
    );
    const holdsIt = "-> 'definitions' @> jsonb_build_array(jsonb_build_object('id', $1::text))";
    const policies = await this.database.query<Users['policies'][number]>(
      `SELECT id, securable_id AS "onId" FROM policies WHERE names -> 'functions' ${holdsIt} ORDER BY name, id`,
      [id],
    );
    const views = await this.database.query<{ id: string }>(
      `SELECT id FROM views WHERE views.functions ${holdsIt} ORDER BY id`,
      [id],
    );
    return { functions: calleesFirst(functions), policies, viewIds: views.map((view) => view.id) };
  }

  async save(definition: FunctionDefinition): Promise<void> {
    await this.database.repository(FunctionEntity).save({ ...definition }, { transaction: false });
  }
}
