import { Injectable } from '@nestjs/common';
import { type AdmittedQuery, explainMask, type MaskExplanation } from '#lib/access';
import { QueryAdmission } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import {
  auditObjectOf,
  denied,
  isRestricted,
  METASTORE,
  type RegisteredTable,
  requireManage,
  type StoredAccess,
  tableNamed,
} from '#lib/catalog';
import { Authorizer, SecurableStore, TableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { describe, type Expr, type QuerySyntax, tablesIn, TRUE, typeName } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import type { Subject } from '#lib/policy';
import { planQuery, queryOfScan, scansOf } from '#lib/query';
import { formatName, type Name } from '#lib/sql';
import type { GovernedScan, ReadTarget } from '../deciding/decider.js';
import { selecting } from '../open/governed-read.js';
import { GovernedReads } from '../open/governed-reads.js';
import { readStartOf } from '../open/read-start.js';
import type { FullName } from '../rows/reader.js';
import { countFiles, type FileCounts } from './file-counts.js';
import { PrintedExpression } from './printed-expression.js';
import { couldReadAll, shapesPredicate } from './probing.js';

export interface PlannedColumn {
  readonly name: string;
  readonly type: string;
  readonly masked: boolean;
  /** Over the table's raw columns. */
  readonly expression: PrintedExpression;
}

/** How a principal's read would be served. A restricted reader who is no steward gets null for the details. */
export interface ScanPlan {
  readonly table: string;
  readonly principal: string;
  readonly version: number;
  readonly revision: number;
  readonly restricted: boolean;
  readonly predicate: PrintedExpression | null;
  readonly columns: readonly PlannedColumn[] | null;
  readonly masks: readonly MaskExplanation[] | null;
  /** Also null where a steward could find hidden values by changing a filter and counting again. */
  readonly files: FileCounts | null;
  /** Equal for principals who see the same thing. */
  readonly fingerprint: string | null;
}

/** Its predicate is the part of the reader's condition that narrows what is loaded. */
type SystemScanPlan = Pick<ScanPlan, 'table' | 'principal' | 'predicate'>;

/** What the one who asks may learn from a plan. */
interface Clearance {
  readonly asker: StoredAccess;
  readonly trusted: boolean;
  /** The mapping tables whose values may stand in the predicate. */
  readonly readableMappings: ReadonlySet<string>;
  /** Files may be counted under a predicate of the asker's choice. */
  readonly mayProbe: boolean;
}

const ACTION = 'EXPLAIN';

@Injectable()
export class ScanPlanner {
  constructor(
    private readonly directory: Directory,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly queries: QueryAdmission,
    private readonly reads: GovernedReads,
    private readonly audit: AuditTrail,
  ) {}

  /** A plan for each scan of the query. Planning for another principal needs MANAGE on each table, or PLAN SCANS. */
  async plan(
    caller: Caller,
    query: QuerySyntax,
    principal?: string,
    fullName?: FullName,
  ): Promise<(ScanPlan | SystemScanPlan)[]> {
    const named = tablesIn(query);
    if (named.length === 0 || named.some(({ kind }) => kind !== 'table')) throw onlyTables();
    const admit = (asking: Subject): Promise<AdmittedQuery<ReadTarget & Clearance>> =>
      this.admit(asking, query, principal, fullName);
    return this.reads.openQuery(
      caller,
      { action: ACTION, admit },
      async (opened, { subject, tables, systemTables }) => {
        const { relation } = planQuery(opened.check());
        for (const [number, scan] of opened.scans.entries()) await this.record(caller, scan, tables[number]!);
        return scansOf(relation).map((scan) => {
          const { where } = queryOfScan(scan);
          if (scan.table < tables.length)
            return planOf(opened.scans[scan.table]!, tables[scan.table]!, where);
          const { name, table } = systemTables![scan.table - tables.length]!;
          const predicate = new PrintedExpression(table.pushedDown(where ?? TRUE), undefined);
          return { table: formatName(name), principal: subject.name, predicate };
        });
      },
    );
  }

  private async record(caller: Caller, scan: GovernedScan, { asker, trusted }: Clearance): Promise<void> {
    const { subject } = scan.access;
    const fields = scan.decision.view.map(({ field }) => field);
    await this.audit.record(caller, {
      // A trusted engine goes on to read by the plan, which has every column.
      ...(trusted && readStartOf(ACTION, scan, [selecting(fields)])),
      object: auditObjectOf(scan.table.securable),
      version: scan.snapshot.version,
      revision: scan.revision,
      onBehalfOf: subject.id === asker.subject.id ? undefined : subject.name,
      action: trusted ? 'PLAN SCAN' : ACTION,
      outcome: 'ALLOWED',
      predicate: describe(scan.decision.predicate),
    });
  }

  private async admit(
    subject: Subject,
    query: QuerySyntax,
    principal: string | undefined,
    fullName: FullName = (name) => name,
  ): Promise<AdmittedQuery<ReadTarget & Clearance>> {
    const trusted = (await this.authorizer.see(subject, METASTORE)).holds('PLAN SCANS');
    const forOther = principal !== undefined && principal.toLowerCase() !== subject.name.toLowerCase();
    const askerAt = async (name: Name): Promise<StoredAccess> => {
      const anyTable =
        trusted && name.length === 3 ? await this.securables.byName(tableNamed(name)) : undefined;
      const asker = anyTable
        ? await this.authorizer.accessTo(subject, anyTable)
        : await this.authorizer.see(subject, tableNamed(name), { orView: true });
      if (forOther && !trusted) requireManage(asker, 'to explain for another principal');
      return asker;
    };
    // Only those who may plan for a principal learn whether it exists.
    if (forOther) await askerAt(fullName(tablesIn(query)[0]!.name));
    const reader = forOther
      ? await this.directory.subject((await this.directory.require(principal)).id)
      : subject;
    const find = async (name: Name): Promise<StoredAccess> =>
      this.authorizer.accessTo(reader, (await askerAt(name)).securable);
    const admitted = await this.queries.admit(reader, query, {
      fullName,
      asker: subject,
      systemTables: forOther ? undefined : 'read',
      find,
    });

    const tables: (ReadTarget & Clearance)[] = [];
    for (const each of admitted.tables) {
      const { view, source } = each;
      const { table } = each.admitted;
      const asker = await this.authorizer.accessTo(subject, table.securable);
      // A plan tells of a table's name, version and files, which a view keeps from its readers.
      if (view && !trusted && !asker.manages && (forOther || !asker.can('SELECT')))
        throw denied(view, `${subject.name} may not explain what the view ${view.fullName} reads`);
      if (source.kind !== 'table') throw onlyTables();
      const readableMappings = await this.readableMappings(subject, table);
      tables.push({
        ...each,
        asker,
        trusted,
        readableMappings,
        mayProbe: trusted || couldReadAll(asker, table),
      });
    }
    return { ...admitted, tables };
  }

  private async readableMappings(subject: Subject, table: RegisteredTable): Promise<Set<string>> {
    const ids = new Set(
      [table, ...table.sources].flatMap(({ mappingLocations }) => [...mappingLocations.keys()]),
    );
    const readable = new Set<string>();
    for (const mapping of await this.tables.byIds([...ids])) {
      const access = await this.authorizer.accessTo(subject, mapping.securable);
      if (access.can('SELECT') && !isRestricted(subject, mapping)) readable.add(mapping.securable.id);
    }
    return readable;
  }
}

const onlyTables = (): WeirError =>
  new WeirError('NOT_SUPPORTED', 'Only a SELECT from a table can be explained');

function planOf(scan: GovernedScan, clearance: Clearance, where: Expr | undefined): ScanPlan {
  const { asker, trusted, readableMappings, mayProbe } = clearance;
  const { subject } = scan.access;
  const { decision, unanswered, snapshot, revision, table } = scan;
  const plan = {
    table: table.securable.fullName,
    principal: subject.name,
    version: snapshot.version,
    revision,
    restricted: decision.restricted,
  };
  if (decision.restricted && !trusted && !asker.manages) {
    return { ...plan, predicate: null, columns: null, masks: null, files: null, fingerprint: null };
  }
  const shown =
    trusted ||
    !decision.restricted ||
    unanswered.lookups.every(({ tableId }) => readableMappings.has(tableId))
      ? decision
      : unanswered;
  const seesAll = mayProbe || (subject.id === asker.subject.id && !decision.restricted);
  const hashKey = trusted ? scan.enforcement.hashKey : undefined;
  return {
    ...plan,
    predicate: new PrintedExpression(shown.predicate, hashKey),
    columns: decision.view.map(({ field, masked, expr }) => ({
      name: field.name,
      type: typeName(field.type),
      masked,
      expression: new PrintedExpression(expr, hashKey),
    })),
    masks: decision.masks.map(explainMask),
    files:
      !seesAll && shapesPredicate(asker, decision)
        ? null
        : countFiles(scan, seesAll && (trusted || asker.can('SELECT')) ? where : undefined),
    fingerprint: shown === decision ? decision.fingerprint : null,
  };
}
