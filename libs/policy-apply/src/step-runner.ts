import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import {
  Functions,
  Grants,
  Namespace,
  Policies,
  TagDefinitions,
  Tags,
  targetOf,
  type FunctionChange,
  type GrantChange,
  type TagChange,
} from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { Principals } from '#lib/identity';
import type { Subject } from '#lib/policy';
import type { PolicyRow, Resolution, TagRow, World } from '#lib/policy-files';
import { Floors } from '#lib/retention';
import { Shares } from '#lib/sharing';
import { parseExpression, type MaskSyntax, type Name, type Target, type WrittenExpression } from '#lib/sql';
import { Database } from '#lib/store/internal';
import { batchesOf, blameIn, isCheckableAhead, type Batch } from './batches.js';
import type { Step } from './steps.js';

/** No storage is read inside the transaction: the catalog's copy of each schema is what the plan was made from. */
export const FROM_CATALOG = { refreshLog: false } as const;

/** Makes each change through the service that SQL uses, so the same checks hold and the same records are kept. */
@Injectable()
export class StepRunner {
  constructor(
    private readonly database: Database,
    private readonly principals: Principals,
    private readonly namespace: Namespace,
    private readonly definitions: TagDefinitions,
    private readonly tags: Tags,
    private readonly grants: Grants,
    private readonly functions: Functions,
    private readonly policies: Policies,
    private readonly floors: Floors,
    private readonly shares: Shares,
  ) {}

  /** Before the change: checks what it can, so that the change holds the database for less long. */
  async prepare(
    caller: Caller,
    subject: Subject,
    steps: readonly Step[],
    { current, target }: Resolution,
  ): Promise<Batch[]> {
    const batches = batchesOf(steps);
    for (const [index, batch] of batches.entries()) {
      if (!isCheckableAhead(batches, index, current)) continue;
      const { grants, tags } = changesIn(batch, target);
      const preparing = this.database.read(async () => {
        if (this.database.revision !== current.state.revision) return undefined;
        return grants.length > 0
          ? this.grants.prepare(caller, subject, grants)
          : this.tags.prepare(caller, subject, tags, { blame: blameIn(batch, target) });
      });
      // An earlier step may supply what is missing, such as a group. The change then checks the batch itself.
      batch.save = await preparing.catch((error: unknown) => {
        if (error instanceof WeirError && error.status < 500) return undefined;
        throw error;
      });
    }
    return batches;
  }

  /** Inside the change. `world` is the target, which knows every name. */
  async run(caller: Caller, batches: readonly Batch[], world: World): Promise<void> {
    for (const batch of batches) {
      caller.signal?.throwIfAborted();
      await (batch.save ? batch.save() : this.checkAndSave(caller, batch, world));
    }
  }

  private checkAndSave(caller: Caller, batch: Batch, world: World): Promise<unknown> {
    const blame = blameIn(batch, world);
    const { grants, tags } = changesIn(batch, world);
    if (grants.length > 0) return this.grants.changeEach(caller, grants, { blame });
    if (tags.length > 0) return this.tags.changeEach(caller, tags, { blame });
    if (batch.list === 'functions')
      return this.functions.changeEach(
        caller,
        batch.steps.flatMap((step) => functionChangeOf(step, world) ?? []),
        { blame },
      );
    return this.make(caller, batch.steps[0], world).catch((error: unknown) => {
      throw error instanceof WeirError ? blame(error, 0) : error;
    });
  }

  /** Removing a tag's old form lifts its list of values, until the new form sets one. */
  private async define(
    caller: Caller,
    does: Step['does'],
    tag: Target,
    { allowedValues, comment }: TagRow,
    world: World,
  ): Promise<void> {
    if (does === 'create') await this.definitions.create(caller, { name: tag.name, allowedValues, comment });
    else if (allowedValues)
      await this.definitions.setAllowedValues(caller, tag.name, does === 'update' ? allowedValues : null);
    if (does === 'update') await this.namespace.setComment(caller, tag, comment);
    // A stop comes first, before new masks and tags can send the tag on.
    const wanted = world.state.tags.find(({ name }) => name === tag.name[0])?.propagates;
    if (wanted === 'never') {
      if (does !== 'update') await this.definitions.setPropagates(caller, tag.name, false);
    } else if (does === 'update' || (does === 'create' && wanted))
      await this.definitions.setPropagates(caller, tag.name, wanted || null);
  }

  private async make(caller: Caller, { does, declaration }: Step, world: World): Promise<unknown> {
    const removes = does === 'remove';
    const nameOf = (id: string): string => world.roster.nameOf(id);
    if (declaration.list === 'principals')
      return this.principals.create(caller, { kind: 'GROUP', name: declaration.row.name });
    if (declaration.list === 'members') {
      const members = [nameOf(declaration.row.memberId)];
      return this.principals.changeMembers(
        caller,
        nameOf(declaration.objectId),
        removes ? { remove: members } : { add: members },
      );
    }

    const on = targetOf(world.object(declaration.objectId));
    switch (declaration.list) {
      case 'tags':
        return this.define(caller, does, on, declaration.row, world);
      case 'grants':
      case 'assignments':
      case 'functions':
        throw new Error('Grants, tags and functions are made in batches');
      case 'filters':
      case 'masks': {
        const { row } = declaration;
        const { kind, name, withTags, when, matchColumns, comment, restrictive } = row;
        if (removes) return this.policies.drop(caller, { kind, name, on });
        const own = row.mask
          ? {
              mask: maskOf(row.mask, row),
              matchColumns,
              column: columnOf(world, declaration.objectId, row.columnId),
            }
          : { expression: writtenOf(row), restrictive };
        return this.policies.create(
          caller,
          {
            name,
            on,
            withTags,
            when,
            comment,
            to: row.toIds?.map(nameOf),
            except: row.exceptIds.map(nameOf),
            ...own,
          },
          FROM_CATALOG,
        );
      }
      case 'floors': {
        const { name, keep, withTags, comment } = declaration.row;
        return removes
          ? this.floors.drop(caller, { name, on })
          : this.floors.create(caller, { name, on, keep, withTags, comment, onExisting: 'replace' });
      }
      case 'shares': {
        const { comment } = declaration.row;
        if (removes) return this.namespace.drop(caller, on);
        return does === 'create'
          ? this.shares.create(caller, { name: on.name, comment })
          : this.namespace.setComment(caller, on, comment);
      }
      case 'sharedTables': {
        const { tableId, as, history } = declaration.row;
        if (removes) return this.shares.removeTable(caller, on.name, as);
        return this.shares.addTable(caller, on.name, {
          table: targetOf(world.object(tableId)).name,
          as,
          history,
        });
      }
    }
  }
}

function changesIn({ steps }: Batch, world: World): { grants: GrantChange[]; tags: TagChange[] } {
  return {
    grants: steps.flatMap((step) => grantChangeOf(step, world) ?? []),
    tags: steps.flatMap((step) => tagChangeOf(step, world) ?? []),
  };
}

function grantChangeOf({ does, declaration }: Step, world: World): GrantChange | undefined {
  if (declaration.list !== 'grants') return undefined;
  const { effect, privilege, principalId } = declaration.row;
  return {
    change: does === 'remove' ? 'REVOKE' : effect === 'ALLOW' ? 'GRANT' : 'DENY',
    on: targetOf(world.object(declaration.objectId)),
    privileges: [privilege],
    principals: [world.roster.nameOf(principalId)],
    effect,
    exact: true,
  };
}

function tagChangeOf({ does, declaration }: Step, world: World): TagChange | undefined {
  if (declaration.list !== 'assignments') return undefined;
  const {
    objectId,
    row: { columnId, key, value },
  } = declaration;
  return {
    target: targetOf(world.object(objectId)),
    column: columnOf(world, objectId, columnId),
    ...(does === 'remove' ? { unset: [key], keepOnDropped: true } : { set: [{ key, value }] }),
  };
}

function functionChangeOf({ does, declaration }: Step, world: World): FunctionChange | undefined {
  if (declaration.list !== 'functions') return undefined;
  const { name } = targetOf(world.object(declaration.objectId));
  const {
    definition: { parameters, returns, body },
    comment,
  } = declaration.row;
  if (does === 'remove') return { change: 'drop', name };
  if (does === 'update') return { change: 'comment', name, comment };
  const written = { text: body, syntax: parseExpression(body) };
  return {
    change: 'define',
    name,
    onExisting: 'replace',
    parameters,
    returns: returns ?? undefined,
    comment,
    body: written,
  };
}

function columnOf(world: World, tableId: string, columnId: string | null): Name | undefined {
  return columnId ? world.columnRow(tableId, columnId)?.[1] : undefined;
}

function writtenOf({ expression }: PolicyRow): WrittenExpression {
  return { text: expression ?? '', syntax: parseExpression(expression ?? '') };
}

function maskOf(kind: MaskSyntax['kind'], row: PolicyRow): MaskSyntax {
  if (kind === 'EXPRESSION') return { kind, expression: writtenOf(row) };
  if (kind === 'LAST') return { kind, count: row.maskCount ?? 0 };
  return kind === 'REDACT' && row.expression !== null ? { kind, constant: writtenOf(row) } : { kind };
}
