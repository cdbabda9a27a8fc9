import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { isDeepStrictEqual } from 'node:util';
import type { Caller } from '#lib/audit';
import { AuditTrail } from '#lib/audit/internal';
import { WeirError } from '#lib/errors';
import { subqueriesOf } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { describeFunction, type FunctionDefinition, type Securable, type Subject } from '#lib/policy';
import { bindFunction, shadowedParameters } from '#lib/query';
import type { Name, ParameterSyntax, StatementFields } from '#lib/sql';
import { Authorizer } from '../access/authorizer.js';
import { Creator } from '../namespace/creator.js';
import { Namespace } from '../namespace/namespace.js';
import { SecurableStore } from '../namespace/securable-store.js';
import { auditObjectOf } from '../namespace/target.js';
import { ExpressionBinder, mappingTableNamed } from '../policies/expression-binder.js';
import { LogMirror } from '../tables/log-mirror.js';
import { FunctionStore } from './function-store.js';
import { FunctionUsers, type FunctionUser } from './function-users.js';

export type FunctionCreation = Omit<StatementFields['createFunction'], 'comment'> & {
  /** A function that is replaced keeps its comment where this is undefined. */
  readonly comment?: string | null | undefined;
  /** The catalog and schema that complete short names in the body. By default, the function's own. */
  readonly near?: Name | undefined;
  /** Refuses to replace a function whose body is no longer this one. */
  readonly replacedBody?: string | undefined;
};

export type FunctionChange =
  | ({ readonly change: 'define' } & FunctionCreation)
  | { readonly change: 'comment'; readonly name: Name; readonly comment: string | null }
  | { readonly change: 'drop'; readonly name: Name };

interface Saved {
  readonly warnings: string[];
  /** Set where an existing function now says something else. */
  readonly replaced?: Securable;
}

export interface FunctionInfo {
  readonly parameters: readonly ParameterSyntax[];
  readonly returns: string;
  /** Null for a caller who may only browse. */
  readonly body: string | null;
  readonly readsTable: boolean;
}

/** Creates, replaces and describes SQL functions. `Namespace` drops and renames them. */
@Injectable()
export class Functions {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly creator: Creator,
    private readonly namespace: Namespace,
    private readonly mirror: LogMirror,
    private readonly binder: ExpressionBinder,
    private readonly store: FunctionStore,
    private readonly users: FunctionUsers,
    private readonly audit: AuditTrail,
  ) {}

  /**
   * Replacing a function keeps its id, its owner and its grants. Resolves to warnings. Inside a transaction,
   * `refreshLog` must be false.
   */
  async create(caller: Caller, creation: FunctionCreation, { refreshLog = true } = {}): Promise<string[]> {
    const { name, near = name, body } = creation;
    const [subquery] = subqueriesOf(body.syntax);
    if (refreshLog && subquery)
      await this.mirror.refreshVisible(caller, 'CREATE FUNCTION', mappingTableNamed(subquery.table, near));

    return this.gatekeeper.change(caller, 'CREATE FUNCTION', async (subject) => {
      const { warnings, replaced } = await this.save(caller, subject, creation);
      if (!replaced) return warnings;
      await this.users.renewFunctions(subject, replaced);
      return [...warnings, ...(await this.users.renewPoliciesAndViews(caller, subject, replaced))];
    });
  }

  /**
   * In order, each function after those that it calls and drops last. Users are checked against the outcome of all the
   * changes, so a function's parameters can change together with its callers. It reads no table's log.
   */
  changeEach(
    caller: Caller,
    changes: readonly FunctionChange[],
    { blame }: { readonly blame: (error: WeirError, index: number) => WeirError },
  ): Promise<void> {
    const blaming = <T>(index: number, work: Promise<T>): Promise<T> =>
      work.catch((error: unknown) => {
        throw error instanceof WeirError ? blame(error, index) : error;
      });
    return this.gatekeeper.change(caller, 'CREATE FUNCTION', async (subject) => {
      const pending = new Set<string>();
      for (const { change, name } of changes) {
        const existing = change !== 'comment' && (await this.securables.byName({ kind: 'FUNCTION', name }));
        if (existing) pending.add(existing.id);
      }
      const replacements = new Map<number, Securable>();
      for (const [index, each] of changes.entries()) {
        if (each.change === 'comment')
          await blaming(
            index,
            this.namespace.setComment(caller, { kind: 'FUNCTION', name: each.name }, each.comment),
          );
        if (each.change !== 'define') continue;
        const { replaced } = await blaming(index, this.save(caller, subject, each));
        if (!replaced) continue;
        pending.delete(replaced.id);
        replacements.set(index, replaced);
        await blaming(index, this.users.renewFunctions(subject, replaced, pending));
      }
      const done = new Set<string>();
      for (const [index, replaced] of replacements)
        await blaming(index, this.users.renewPoliciesAndViews(caller, subject, replaced, done));
      for (const [index, { change, name }] of changes.entries())
        if (change === 'drop') await blaming(index, this.namespace.drop(caller, { kind: 'FUNCTION', name }));
    });
  }

  describe(caller: Caller, name: Name): Promise<FunctionInfo> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const access = await this.authorizer.see(subject, { kind: 'FUNCTION', name });
      const { parameters, resultType, body, mapping } = await this.store.get(access.securable.id);
      return {
        parameters,
        returns: resultType,
        body: access.manages || access.can('EXECUTE') ? body : null,
        readsTable: mapping !== null,
      };
    });
  }

  usersOf(caller: Caller, name: Name): Promise<FunctionUser[]> {
    return this.gatekeeper.read(caller, 'SHOW IMPACT', async (subject) =>
      this.users.list(subject, (await this.authorizer.see(subject, { kind: 'FUNCTION', name })).securable),
    );
  }

  private async save(caller: Caller, subject: Subject, creation: FunctionCreation): Promise<Saved> {
    const { name, onExisting, comment } = creation;
    const existing = onExisting === 'replace' && (await this.securables.byName({ kind: 'FUNCTION', name }));
    if (existing && (await this.authorizer.accessTo(subject, existing)).visible)
      return this.replace(caller, subject, creation);
    const freeName = await this.creator.freeName(subject, 'FUNCTION', creation);
    if (!freeName) return { warnings: [] };
    const definition = await this.define(subject, randomUUID(), creation);
    const audited = { definition: describeFunction(definition) };
    await this.creator.insert(caller, freeName, { id: definition.id, comment, audited });
    await this.store.save(definition);
    return { warnings: shadowedParameters(definition) };
  }

  private async replace(caller: Caller, subject: Subject, creation: FunctionCreation): Promise<Saved> {
    const target = { kind: 'FUNCTION', name: creation.name } as const;
    const { securable } = await this.authorizer.manage(subject, target);
    const before = await this.store.get(securable.id);
    if ((creation.replacedBody ?? before.body) !== before.body)
      throw new WeirError(
        'EDIT_CONFLICT',
        `The function ${securable.fullName} has changed since you read it`,
        {
          suggestion: 'Your edit was not saved. Make it again on the present version.',
        },
      );
    const after = await this.define(subject, securable.id, creation);
    if (creation.comment !== undefined && creation.comment !== securable.comment)
      await this.namespace.setComment(caller, target, creation.comment);
    await this.audit.recordChange(caller, {
      action: 'REPLACE FUNCTION',
      object: auditObjectOf(securable),
      before: { definition: describeFunction(before) },
      after: { definition: describeFunction(after) },
    });
    // So that a script can be run again by someone who does not manage the function's users.
    if (isDeepStrictEqual(before, after)) return { warnings: shadowedParameters(after) };
    await this.store.save(after);
    return { warnings: shadowedParameters(after), replaced: securable };
  }

  private async define(author: Subject, id: string, creation: FunctionCreation): Promise<FunctionDefinition> {
    const { name, near = name, parameters, returns = null, body } = creation;
    const { syntax, setting } = await this.binder.resolve(author, body.syntax, near);
    if (creation.readsNoTable && setting.mappingTable)
      throw new WeirError('INVALID_ARGUMENT', 'The function reads a table, which CONTAINS SQL rules out', {
        suggestion: 'Write READS SQL DATA.',
      });
    const text = { name: name.at(-1)!.toLowerCase(), parameters, returns, body: body.text };
    return bindFunction(id, text, syntax, setting);
  }
}
