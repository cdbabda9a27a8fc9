import { Injectable } from '@nestjs/common';
import { AuditTrail } from '#lib/audit/internal';
import { auditObjectOf, denied, type RegisteredTable } from '#lib/catalog';
import { Authorizer, DropGuards, Lake, TableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import {
  effectiveTagSetOf,
  isUnder,
  labelOf,
  policyApplies,
  policyLabelOf,
  tagKeysUsedBy,
  type Policy,
  type Securable,
  type Subject,
} from '#lib/policy';
import type { StatementFields } from '#lib/sql';
import { FileKeys } from '../file-keys.js';
import { flowsInto, inputOf, storedOrigins } from '../sources/origins.js';
import { TableCreator } from './table-creator.js';
import { snapshotAt } from './upkeep.js';
import { WriteAdmission } from '../write-admission.js';
import { WritePath } from '../write-path.js';
import { commitInfoOf, fullNameIn, type WriteRequest } from '../write-request.js';

const ACTION = 'CLONE';

/** A shallow clone borrows its source's files, and stays under that table's privileges and policies. */
@Injectable()
export class Clones {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly admission: WriteAdmission,
    private readonly creator: TableCreator,
    private readonly lake: Lake,
    private readonly path: WritePath,
    private readonly audit: AuditTrail,
    private readonly keys: FileKeys,
    private readonly tables: TableStore,
    drops: DropGuards,
  ) {
    drops.register({ beforeDrop: (doomed) => this.requireNoCloneFreed(doomed) });
  }

  /** Resolves to warnings. */
  clone(
    request: WriteRequest,
    { source, asOf, ...creation }: StatementFields['cloneTable'],
  ): Promise<string[]> {
    const { caller } = request;
    const intent = { action: ACTION, table: fullNameIn(request, source), needs: 'no MODIFY' } as const;
    const clone = async (): Promise<string[]> => {
      const original = await this.admission.open(caller, intent);
      const { table, revision } = original;
      const snapshot = asOf ? await snapshotAt(original, asOf) : original.snapshot;
      const origins = storedOrigins({ table, snapshot });
      const provenance = {
        tables: [inputOf({ table, snapshot })],
        locations: [],
        columns: snapshot.fields.flatMap(({ name }) => flowsInto([name], origins([name]))),
      };
      const { securable } = table;
      const tags = Object.fromEntries(effectiveTagSetOf(securable));
      return this.creator.register(
        request,
        { ...creation, name: fullNameIn(request, creation.name) },
        {
          action: ACTION,
          sourceIds: [table, ...table.sources].map((governed) => governed.securable.id),
          check: async (subject, schema) => {
            const current = await this.admission.admit(caller, { ...intent, table: securable });
            await this.requireSameReach(subject, current.table, schema);
          },
          write: async (location, properties) => {
            const event = {
              action: ACTION,
              object: auditObjectOf(securable),
              version: snapshot.version,
              revision,
              tags,
            };
            await this.audit.record(caller, { ...event, outcome: 'ALLOWED' });
            const options = {
              properties,
              commitInfo: commitInfoOf(request, provenance),
              signal: caller.signal,
            };
            const clone = await this.lake.house.cloneTable(snapshot, location, options);
            return { snapshot: await clone.snapshot(), provenance };
          },
        },
      );
    };
    return this.keys.holding(caller, intent, () => this.path.inSlot(caller, ACTION, clone));
  }

  /** A source's policies are dropped with it, which would leave the rows that a clone has rewritten unprotected. */
  private async requireNoCloneFreed(doomed: readonly Securable[]): Promise<void> {
    const ids = new Set(doomed.filter(({ kind }) => kind === 'TABLE').map(({ id }) => id));
    if (ids.size === 0) return;
    const cloneIds = await this.tables.cloneIdsOf([...ids]);
    for (const clone of await this.tables.byIds(cloneIds.filter((id) => !ids.has(id)))) {
      // A policy that matches tags may match other columns in the clone.
      const bindsAlike = ({ id }: Policy): boolean =>
        clone.policies.some((own) => own.id === id && tagKeysUsedBy(own).length === 0);
      const source = clone.sources.find(
        (each) =>
          ids.has(each.securable.id) &&
          each.policies.some((policy) => policyApplies(policy, each) && !bindsAlike(policy)),
      );
      if (source) {
        throw new WeirError(
          'IN_USE',
          `The policies on ${source.securable.fullName} protect a shallow clone of it`,
          {
            suggestion: 'Drop the clone first, or those policies.',
          },
        );
      }
    }
  }

  private async requireSameReach(subject: Subject, table: RegisteredTable, schema: Securable): Promise<void> {
    for (const policy of table.policies) {
      const { on } = policy;
      if (on.kind === 'TABLE' || isUnder(schema, on.id) || !policyApplies(policy, table)) continue;
      if ((await this.authorizer.accessTo(subject, on)).manages) continue;
      throw denied(
        table.securable,
        `The clone would lie outside the reach of ${policyLabelOf(policy)}, which needs MANAGE on ${labelOf(on)}`,
      );
    }
  }
}
