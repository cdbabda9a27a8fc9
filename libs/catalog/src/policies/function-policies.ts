import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { walkSyntax } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import { policyLabelOf, type Policy } from '#lib/policy';
import {
  formatName,
  parseExpression,
  type InlinePolicies,
  type Name,
  type PolicyCall,
  type StatementFields,
  type Target,
  type WrittenExpression,
} from '#lib/sql';
import { Authorizer, type StoredAccess } from '../access/authorizer.js';
import { tableNamed } from '../namespace/target.js';
import { columnIdsIn } from '../tables/column-finder.js';
import { LogMirror } from '../tables/log-mirror.js';
import { TableStore } from '../tables/table-store.js';
import { Policies, taken, type CreationOptions } from './policies.js';
import { PolicyStore, type StoredPolicy } from './policy-store.js';

/** A table has one filter that SET ROW FILTER gives it, and a column one such mask. Their names mark them. */
const SET_FILTER = 'table_row_filter';
const SET_MASK = 'column_mask_';

export function isSetPolicy(policy: Policy): boolean {
  if (policy.kind === 'ROW FILTER') return policy.on.kind === 'TABLE' && policy.name === SET_FILTER;
  return policy.columnId !== undefined && policy.name.startsWith(SET_MASK);
}

/** Makes ordinary filters and masks from Databricks' spellings. Every name is full. Each method resolves to warnings. */
@Injectable()
export class FunctionPolicies {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly mirror: LogMirror,
    private readonly tables: TableStore,
    private readonly store: PolicyStore,
    private readonly policies: Policies,
  ) {}

  /** As in Databricks, filters and masks share the names on one securable. */
  async create(
    caller: Caller,
    { of, call, ...creation }: StatementFields['createPolicy'],
  ): Promise<string[]> {
    const { on, onExisting } = creation;
    const name = creation.name.toLowerCase();
    if (on.kind === 'TABLE' && (name === SET_FILTER || name.startsWith(SET_MASK))) {
      throw new WeirError('INVALID_ARGUMENT', `The name ${name} is kept for SET ROW FILTER and SET MASK`, {
        suggestion: 'Choose another name.',
      });
    }
    const expression = expressionOf(call);
    const own =
      of === 'ROW FILTER'
        ? { expression, restrictive: true }
        : { mask: { kind: 'EXPRESSION' as const, expression } };
    return this.change(caller, `CREATE ${of}`, on, {}, async (attached) => {
      const namesakes = attached.filter((policy) => policy.name === name);
      const other = namesakes.some(({ kind }) => kind === of) ? undefined : namesakes[0];
      if (other && onExisting === 'keep') return [];
      if (other && onExisting === 'fail') throw taken(other);
      if (other) await this.policies.drop(caller, { ...other, on });
      return this.policies.create(caller, { ...creation, ...own }, { refreshLog: false });
    });
  }

  /** Without a call, it drops the filter. */
  setRowFilter(
    caller: Caller,
    { table, call }: StatementFields['setRowFilter'],
    options: CreationOptions = {},
  ): Promise<string[]> {
    const filter = { kind: 'ROW FILTER', name: SET_FILTER, on: tableNamed(table) } as const;
    return this.change(
      caller,
      call ? 'CREATE ROW FILTER' : 'DROP ROW FILTER',
      filter.on,
      options,
      async (attached) => {
        if (call) {
          const creation = {
            ...filter,
            expression: expressionOf(call),
            restrictive: true,
            onExisting: 'replace',
          } as const;
          return this.policies.create(caller, creation, { ...options, refreshLog: false });
        }
        await this.policies.drop(caller, filter, { ifExists: true });
        return staying(attached.filter(({ kind, name }) => kind === filter.kind && name !== SET_FILTER));
      },
    );
  }

  /** Without a call, it drops the mask. It goes by the column, which may have been renamed, and not by the name. */
  setMask(
    caller: Caller,
    { table, column, call }: StatementFields['setMask'],
    options: CreationOptions = {},
  ): Promise<string[]> {
    const on = tableNamed(table);
    return this.change(
      caller,
      call ? 'CREATE COLUMN MASK' : 'DROP COLUMN MASK',
      on,
      options,
      async (attached, access) => {
        const stored = await this.tables.get(access.securable);
        const [columnId] = columnIdsIn(access, { ...stored, shape: options.shape ?? stored.shape })(column);
        const masks = attached.filter(
          (policy) => policy.kind === 'COLUMN MASK' && policy.columnId === columnId,
        );
        const earlier = masks.filter((mask) => isSetPolicy(mask) && !mask.sourceId);
        for (const mask of earlier.slice(call ? 1 : 0)) await this.policies.drop(caller, { ...mask, on });
        if (!call) return staying(masks.filter((mask) => !earlier.includes(mask)));
        const name = earlier[0]?.name ?? freeMaskName(column, attached);
        const mask = { kind: 'EXPRESSION', expression: expressionOf(call) } as const;
        const creation = { name, on, column, mask, onExisting: 'replace' } as const;
        return this.policies.create(caller, creation, { ...options, refreshLog: false });
      },
    );
  }

  /** In one change. The filter comes first, since its author must see the columns that it reads unmasked. */
  attach(
    caller: Caller,
    table: Name,
    { rowFilter, masks = [] }: InlinePolicies,
    shape?: CreationOptions['shape'],
  ): Promise<string[]> {
    const options = { refreshLog: false, shape };
    return this.gatekeeper.change(
      caller,
      rowFilter ? 'CREATE ROW FILTER' : 'CREATE COLUMN MASK',
      async () => {
        const warnings = rowFilter
          ? await this.setRowFilter(caller, { table, call: rowFilter }, options)
          : [];
        for (const mask of masks) warnings.push(...(await this.setMask(caller, { table, ...mask }, options)));
        return warnings;
      },
    );
  }

  private async change(
    caller: Caller,
    action: string,
    on: Target,
    { refreshLog = true }: CreationOptions,
    work: (attached: readonly StoredPolicy[], access: StoredAccess) => Promise<string[]>,
  ): Promise<string[]> {
    if (refreshLog && on.kind === 'TABLE') {
      await this.gatekeeper.read(caller, action, (subject) => this.authorizer.manage(subject, on));
      await this.mirror.refreshIfReadable(caller, action, on);
    }
    return this.gatekeeper.change(caller, action, async (subject) => {
      const access = await this.authorizer.manage(subject, on);
      return work(await this.store.attachedTo([access.securable]), access);
    });
  }
}

/** An error in it points at the function's name, since nobody wrote this text. */
export function expressionOf({ name, args, position }: PolicyCall): WrittenExpression {
  const text = `${formatName(name)}(${args.join(', ')})`;
  const syntax = parseExpression(text);
  walkSyntax(syntax, (node) => Object.assign(node, { position }));
  return { text, syntax };
}

function freeMaskName(column: Name, attached: readonly Policy[]): string {
  const stem = SET_MASK + column.join('_').toLowerCase().replaceAll(/\W/g, '_').slice(0, 100);
  let free = stem;
  for (let count = 2; attached.some(({ name }) => name === free); count++) free = `${stem}_${count}`;
  return free;
}

function staying(policies: readonly Policy[]): string[] {
  return policies.map(
    (policy) =>
      `The ${policyLabelOf(policy)} stays. DROP ${policy.kind} ${formatName([policy.name])} ON ${policy.on.fullName} drops it.`,
  );
}
