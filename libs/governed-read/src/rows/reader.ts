import { Injectable } from '@nestjs/common';
import type { AdmittedQuery } from '#lib/access';
import { Admission, QueryAdmission } from '#lib/access/internal';
import type { Caller } from '#lib/audit';
import { denied, requireManage, type StoredAccess, type StoredSecurable, tableNamed } from '#lib/catalog';
import { Authorizer } from '#lib/catalog/internal';
import type { Rows } from '#lib/core';
import { WeirError } from '#lib/errors';
import { type QuerySyntax, tablesIn } from '#lib/expr';
import { Directory } from '#lib/identity/internal';
import type { Subject } from '#lib/policy';
import { withDistinctNames } from '#lib/query';
import type { Name } from '#lib/sql';
import type { ReadTarget } from '../deciding/decider.js';
import { managesPolicy } from '../deciding/own-filters.js';
import type { PreviewLimit } from '../deciding/preview-limits.js';
import type { GovernedQuery } from '../open/governed-query.js';
import { GovernedReads } from '../open/governed-reads.js';

/** Completes a table's name as it was written. Without it, names are full. */
export type FullName = (name: Name) => Name;

export interface Preview {
  readonly rows: Rows;
  readonly warnings: readonly string[];
  /** What the warnings say, each with those of its policies that the steward manages. */
  readonly limits: readonly (PreviewLimit & { readonly managed: PreviewLimit['policies'] })[];
}

/** Rows can be objects, in which a second column of one name would replace the first. */
const rowsOf = (query: GovernedQuery): Rows => query.rows(withDistinctNames(query.check()));

/** Answers a query. */
@Injectable()
export class Reader {
  constructor(
    private readonly directory: Directory,
    private readonly authorizer: Authorizer,
    private readonly admission: Admission,
    private readonly queries: QueryAdmission,
    private readonly reads: GovernedReads,
  ) {}

  /** Access is decided now; the rows are read, and audited, as they are consumed. */
  async select(
    caller: Caller,
    query: QuerySyntax,
    fullName?: FullName,
  ): Promise<Rows & { readonly warnings: readonly string[] }> {
    let warnings: readonly string[] = [];
    const admit = (subject: Subject): Promise<AdmittedQuery> =>
      this.queries.admit(subject, query, { fullName, systemTables: 'read' });
    const rows = await this.reads.openRows(caller, { action: 'SELECT', admit }, (opened) => {
      ({ warnings } = opened);
      return rowsOf(opened);
    });
    return Object.assign(rows, { warnings });
  }

  /** The rows that another principal would get, less anything that the steward may not see, which the warnings name. */
  async preview(
    caller: Caller,
    principal: string,
    query: QuerySyntax,
    fullName?: FullName,
  ): Promise<Preview> {
    if (tablesIn(query).length === 0) throw new WeirError('INVALID_ARGUMENT', 'A preview needs a table');
    let limits: Preview['limits'] = [];
    const admit = (viewer: Subject): Promise<AdmittedQuery<ReadTarget>> =>
      this.admitPreview(viewer, principal, query, fullName);
    const rows = await this.reads.openRows(caller, { action: 'PREVIEW', admit }, (opened) => {
      limits = opened.scans.flatMap(({ previewLimits, asker }) =>
        previewLimits.map((limit) => ({
          ...limit,
          managed: limit.policies.filter((policy) => managesPolicy(asker, policy)),
        })),
      );
      return rowsOf(opened);
    });
    return { rows, limits, warnings: [...new Set(limits.map(({ warning }) => warning))] };
  }

  /** The steward must manage, and be able to read, every table and every view without one: also those under views. */
  private async admitPreview(
    viewer: Subject,
    principal: string,
    query: QuerySyntax,
    fullName: FullName = (name) => name,
  ): Promise<AdmittedQuery<ReadTarget>> {
    const purpose = 'to preview as another principal';
    const managed = async (name: Name): Promise<StoredAccess> => {
      const asker = await this.authorizer.see(viewer, tableNamed(name), { orView: true });
      requireManage(asker, purpose);
      return asker;
    };
    // Only a steward learns whether the principal exists.
    await managed(fullName(tablesIn(query)[0]!.name));
    const other = await this.directory.subject((await this.directory.require(principal)).id);
    const find = async (name: Name): Promise<StoredAccess> => {
      const asker = await managed(name);
      if (asker.securable.kind === 'TABLE') await this.admission.admit(asker);
      return this.authorizer.accessTo(other, asker.securable);
    };
    const admitted = await this.queries.admit(other, query, { fullName, find, asker: viewer });
    const refusal = (view: StoredSecurable): WeirError =>
      denied(view, `${viewer.name} needs MANAGE and SELECT on all that ${view.fullName} reads ${purpose}`);
    for (const { securable, view } of admitted.constantViews) {
      const asker = await this.authorizer.accessTo(viewer, securable);
      if (!asker.manages || !asker.can('SELECT')) throw refusal(view);
    }
    const tables: ReadTarget[] = [];
    for (const table of admitted.tables) {
      const { view } = table;
      const asker = await this.authorizer.accessTo(viewer, table.admitted.table.securable);
      if (
        view &&
        !(
          asker.manages &&
          asker.can('SELECT') &&
          (await this.admission.readsSources(asker, table.admitted.table))
        )
      )
        throw refusal(view);
      tables.push({ ...table, viewer, asker, onBehalfOf: other.name });
    }
    const constantViews = admitted.constantViews.map((view) => ({ ...view, onBehalfOf: other.name }));
    return { ...admitted, tables, constantViews };
  }
}
