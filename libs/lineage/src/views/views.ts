import { Injectable } from '@nestjs/common';
import { Any } from 'typeorm';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, Namespace, type Creation, type StoredSecurable } from '#lib/catalog';
import {
  Authorizer,
  Creator,
  DropGuards,
  FunctionStore,
  SecurableStore,
  ViewGuards,
  ViewStore,
} from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import { type DataType, typeName } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import type { Subject } from '#lib/policy';
import type { Name } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { Adoption } from '../datasets/adoption.js';
import { Datasets } from '../datasets/datasets.js';
import { linksBetween } from '../edges/edge.js';
import { EdgeStore } from '../edges/edge-store.js';
import { LineageEdgeEntity } from '../lineage.entities.js';
import { ViewAnalysis, type Analysis, type ViewText } from './view-analysis.js';
import { ViewVisibility } from './view-visibility.js';

interface NamedViewText extends ViewText {
  readonly name: Name;
}

export interface ViewCreation extends Creation, ViewText {}

export interface ViewInfo {
  /** Null for a caller who may only browse, or from whom a column that it names is hidden. */
  readonly sql: string | null;
  /** The type is null where only an engine can tell it. */
  readonly columns: readonly {
    readonly name: string;
    readonly type: string | null;
    readonly dataType: DataType;
  }[];
  /** Weir itself can run it. */
  readonly readable: boolean;
}

/** Creates, alters and describes views. `Namespace` drops and renames them, and `Reader` reads them. */
@Injectable()
export class Views {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly namespace: Namespace,
    private readonly store: ViewStore,
    private readonly analysis: ViewAnalysis,
    private readonly visibility: ViewVisibility,
    private readonly datasets: Datasets,
    private readonly edges: EdgeStore,
    private readonly adoption: Adoption,
    private readonly audit: AuditTrail,
    private readonly viewGuards: ViewGuards,
    guards: DropGuards,
    functions: FunctionStore,
  ) {
    functions.renewView.add((caller, subject, id) => this.renew(caller, subject, id));
    guards.register({
      beforeDrop: (doomed) =>
        this.forgetSources(doomed.flatMap(({ id, kind }) => (kind === 'VIEW' ? id : []))),
    });
  }

  /** Replacing a view keeps its owner and its grants. Resolves to warnings. */
  create(caller: Caller, creation: ViewCreation): Promise<readonly string[]> {
    const { name, onExisting, comment } = creation;
    const target = { kind: 'VIEW', name } as const;
    return this.change(caller, 'CREATE VIEW', creation, async (subject) => {
      if (onExisting === 'replace' && (await this.securables.byName(target))) {
        const warnings = await this.replace(caller, subject, 'REPLACE VIEW', creation);
        if (comment !== undefined) await this.namespace.setComment(caller, target, comment);
        return warnings;
      }
      const freeName = await this.creator.freeName(subject, 'VIEW', creation);
      if (!freeName) return [];
      const analysis = await this.analysis.of(subject, creation);
      const id = await this.creator.insert(caller, freeName, { comment });
      return this.save(caller, (await this.securables.byId(id))!, creation.sql, analysis);
    });
  }

  /** Gives a view another query, and keeps all else. Resolves to warnings. */
  alter(caller: Caller, view: NamedViewText): Promise<readonly string[]> {
    return this.change(caller, 'ALTER VIEW', view, (subject) =>
      this.replace(caller, subject, 'ALTER VIEW', view),
    );
  }

  /** Undefined where the name is not that of a view which the caller may see. */
  find(caller: Caller, name: Name): Promise<ViewInfo | undefined> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const securable = name.length === 3 ? await this.securables.byName({ kind: 'VIEW', name }) : undefined;
      const access = securable && (await this.authorizer.accessTo(subject, securable));
      if (!access?.visible) return undefined;
      const view = await this.store.get(access.securable.id);
      const { sql, fields } = await this.visibility.of(subject, view);
      return {
        sql: access.manages || access.can('SELECT') ? sql : null,
        columns: fields.map((field) => ({
          name: field.name,
          type: field.type.kind === 'void' ? null : typeName(field.type),
          dataType: field.type,
        })),
        readable: view.sources !== null,
      };
    });
  }

  private async change(
    caller: Caller,
    action: string,
    text: ViewText,
    work: (subject: Subject) => Promise<readonly string[]>,
  ): Promise<readonly string[]> {
    if (/[\0\p{Cs}]/u.test(text.sql))
      throw new WeirError(
        'INVALID_ARGUMENT',
        "A view's SQL cannot hold a NUL character or an unpaired surrogate",
      );
    await this.analysis.refreshSources(caller, action, text);
    return this.gatekeeper.change(caller, action, work);
  }

  private async replace(
    caller: Caller,
    subject: Subject,
    action: string,
    view: NamedViewText,
  ): Promise<readonly string[]> {
    const { securable } = await this.authorizer.manage(subject, { kind: 'VIEW', name: view.name });
    const analysis = await this.analysis.of(subject, view);
    return this.overwrite(caller, subject, action, securable, view.sql, analysis);
  }

  /** After one of its functions was replaced by a subject who manages the view. */
  private async renew(caller: Caller, subject: Subject, id: string): Promise<void> {
    const [securable, view] = [(await this.securables.byId(id))!, await this.store.get(id)];
    const analysis = await this.analysis.renewed(subject, view);
    await this.overwrite(caller, subject, 'REPLACE VIEW', securable, view.sql, analysis);
  }

  private async overwrite(
    caller: Caller,
    subject: Subject,
    action: string,
    securable: StoredSecurable,
    sql: string,
    analysis: Analysis,
  ): Promise<readonly string[]> {
    await this.audit.recordChange(caller, { action, object: auditObjectOf(securable) });
    const warnings = await this.save(caller, securable, sql, analysis);
    for (const guard of this.viewGuards.afterReplace) await guard(subject, securable);
    return warnings;
  }

  private async save(
    caller: Caller,
    securable: StoredSecurable,
    sql: string,
    { definition, sources, warnings }: Analysis,
  ): Promise<readonly string[]> {
    await this.store.save({ ...definition, id: securable.id, sql });
    await this.forgetSources([securable.id]);
    const target = await this.datasets.of(securable);
    const derivations = sources.map(({ dataset: source, links, version }) => ({
      source,
      target,
      evidence: 'WEIR' as const,
      columns: linksBetween(source, target, links),
      at: new Date(),
      sourceVersion: version,
      reportedBy: caller.principalName,
      standing: true,
    }));
    await this.edges.record(async () => ({ derivations }));
    await this.adoption.adopt(target);
    return warnings;
  }

  private async forgetSources(viewIds: readonly string[]): Promise<void> {
    if (viewIds.length === 0) return;
    await this.database.repository(LineageEdgeEntity).delete({ targetId: Any(viewIds), evidence: 'WEIR' });
  }
}
