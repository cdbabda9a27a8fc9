import { Injectable } from '@nestjs/common';
import { redactPaths, type RegisteredTable } from '#lib/catalog';
import { Lake } from '#lib/catalog/internal';
import { readRows, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { column, digest, type Expr, type Lookup, type Scalar } from '#lib/expr';
import {
  expressionOf,
  isExcepted,
  lookupAnswer,
  lookupQuery,
  policyApplies,
  type Decision,
  type Subject,
} from '#lib/policy';
import { LRUCache } from 'lru-cache';

/** The latest snapshots of mapping tables, by table id. */
export type Mappings = ReadonlyMap<string, Snapshot>;

/** Kept as an expression, since what is worked out about a large set is remembered by that set's identity. */
interface Answer {
  readonly expr: Expr;
  readonly rowCount: number;
}

const MAX_MAPPING_ROWS = 5_000_000;
const CACHED_ROWS = 5_000_000;

/** Reads mapping tables with the policy's authority, so that subqueries become plain predicates. */
@Injectable()
export class MappingTables {
  private readonly results = new LRUCache<string, Answer, () => Promise<Answer>>({
    maxSize: CACHED_ROWS,
    sizeCalculation: ({ rowCount }) => rowCount + 50,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context: read }) => read(),
  });

  constructor(private readonly lake: Lake) {}

  /** Always looks at their logs, so a change to a mapping table counts from the next read. */
  async open(table: RegisteredTable, subjects: readonly Subject[]): Promise<Mappings> {
    const locations = new Map<string, string>();
    for (const governed of [table, ...table.sources]) {
      for (const policy of governed.policies) {
        const id = expressionOf(policy)?.names.mapping?.tableId;
        const location = id === undefined ? undefined : governed.mappingLocations.get(id);
        const needed =
          policyApplies(policy, governed) && subjects.some((subject) => !isExcepted(subject, policy));
        if (id && location && needed) locations.set(id, location);
      }
    }
    const opened = [...locations].map(
      async ([id, location]) => [id, await this.lake.table(location).snapshot()] as const,
    );
    return new Map(await redacted(table, Promise.all(opened)));
  }

  async answer(decision: Decision, table: RegisteredTable, mappings: Mappings): Promise<Decision> {
    const answers = new Map<Lookup, Expr>();
    for (const lookup of decision.lookups) {
      const snapshot = mappings.get(lookup.tableId);
      if (!snapshot) throw new Error(`The mapping table ${lookup.tableId} was not opened`);
      answers.set(lookup, (await redacted(table, this.answerTo(lookup, snapshot))).expr);
    }
    return answers.size > 0 ? decision.withAnswers(answers) : decision;
  }

  private answerTo(lookup: Lookup, snapshot: Snapshot): Promise<Answer> {
    const { where, select } = lookupQuery(lookup);
    const read = async (): Promise<Answer> => {
      const rows: Scalar[][] = [];
      const view = select.map((expr, index) => ({ name: `c${index}`, expr }));
      // Ordered, so that principals with the same rows get the same fingerprint.
      const orderBy = view.map(({ name, expr }) => ({
        expr: column([name], expr.type),
        descending: false,
        nullsFirst: true,
      }));
      for await (const batch of readRows(snapshot, {
        rowFilter: where,
        view,
        distinct: true,
        orderBy,
      }).values()) {
        if (rows.push(...(batch as Scalar[][])) > MAX_MAPPING_ROWS) {
          throw new WeirError(
            'LIMIT_EXCEEDED',
            `A row filter may take at most ${MAX_MAPPING_ROWS} rows from its mapping table for one principal`,
          );
        }
      }
      return { expr: lookupAnswer(lookup, rows), rowCount: rows.length };
    };
    const operands = [...lookup.keys, ...(lookup.member ? [lookup.member] : [])].map(({ outer }) => outer);
    return this.results.forceFetch(
      [snapshot.identity, lookup.keys.length, ...[where, ...select, ...operands].map(digest)].join(),
      {
        context: read,
      },
    );
  }
}

/** A reader may know nothing of a mapping table, not even its name. */
function redacted<T>(table: RegisteredTable, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw redactPaths(error, table, `the mapping table of a row filter on ${table.securable.fullName}`);
  });
}
