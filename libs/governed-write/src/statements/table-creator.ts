import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import {
  FunctionPolicies,
  Registrar,
  TableKeys,
  tableNamed,
  Tags,
  type CreateTableHooks,
  type StoredSecurable,
  type TableCreation,
} from '#lib/catalog';
import { Authorizer, Lake, SecurableStore, TableStore } from '#lib/catalog/internal';
import { fieldsFor, type NewTable, propertyWarnings, type Rows, type Snapshot } from '#lib/core';
import { WeirError } from '#lib/errors';
import { formatName, type Field } from '#lib/expr';
import { Gatekeeper } from '#lib/identity';
import {
  type InlinePolicies,
  type Name,
  type StatementFields,
  type KeyDefinition,
  withFullParent,
} from '#lib/sql';
import { displayUrl } from '#lib/storage';
import { splitClassification } from './classification.js';
import { hasSource, NO_SOURCE, type Provenance } from '../sources/provenance.js';
import { sourceRowsOf } from '../sources/source-read.js';
import { provenanceOf, Sources, type Source } from '../sources/sources.js';
import { WriteHooks, type IncomingData } from '../write-hooks.js';
import { WritePath } from '../write-path.js';
import { commitInfoOf, fullNameIn, inlinePoliciesIn, type WriteRequest } from '../write-request.js';

export type TableDefinition = Pick<StatementFields['createTable'], 'name'> &
  Partial<StatementFields['createTable']>;

/** How a new table's files are written. */
export interface CreateTablePlan extends Pick<CreateTableHooks, 'check' | 'sourceIds'> {
  readonly action: string;
  readonly policies?: InlinePolicies | undefined;
  readonly keys?: readonly KeyDefinition[] | undefined;
  write?(
    location: string,
    properties: ReadonlyMap<string, string>,
  ): Promise<{ snapshot: Snapshot; provenance: Provenance }>;
}

/** CREATE TABLE in all its forms. A new table gets its name only when its rows, tags and policies are in place. */
@Injectable()
export class TableCreator {
  constructor(
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly tables: TableStore,
    private readonly registrar: Registrar,
    private readonly tags: Tags,
    private readonly policies: FunctionPolicies,
    private readonly keys: TableKeys,
    private readonly lake: Lake,
    private readonly sources: Sources,
    private readonly hooks: WriteHooks,
    private readonly path: WritePath,
  ) {}

  /** Resolves to warnings. */
  async create(request: WriteRequest, written: TableDefinition): Promise<string[]> {
    const keys = written.keys?.map((key) => withFullParent(key, (parent) => fullNameIn(request, parent)));
    const definition = { ...written, keys, name: fullNameIn(request, written.name) };
    const { name, onExisting, columns, source: query } = definition;
    const replace = onExisting === 'replace' && !!(columns ?? query) && (await this.isVisible(request, name));
    if (keys) await this.keys.check(request.caller, name, columns ?? [], keys, { replace });
    if (replace) return this.replace(request, definition);
    const action = 'CREATE TABLE';
    const policies = inlinePoliciesIn(request, definition);
    if (!query) return this.register(request, definition, { action, policies, keys });

    const write: CreateTablePlan['write'] = async (location, properties) => {
      const source = await this.sources.open(request, query);
      const provenance = provenanceOf(source);
      const options = { commitInfo: commitInfoOf(request, provenance), signal: request.caller.signal };
      const { snapshot } = await this.writeWhole(
        location,
        { ...shapeOf(definition, source), properties, ...options },
        source,
      );
      return { snapshot, provenance };
    };
    return this.path.inSlot(request.caller, action, () =>
      this.register(request, definition, { action, policies, keys, write }),
    );
  }

  /** The creation's name is full. Resolves to warnings. */
  async register(
    request: WriteRequest,
    creation: TableCreation,
    { action, policies, keys, write, ...hooks }: CreateTablePlan,
  ): Promise<string[]> {
    const { caller } = request;
    const { properties, tag } = splitClassification(creation.properties);
    let provenance = NO_SOURCE;
    let made: IncomingData | undefined;
    let ofPolicies: string[] = [];
    const warnings = await this.registrar.register(
      caller,
      { ...creation, properties, commitInfo: commitInfoOf(request, NO_SOURCE) },
      {
        ...hooks,
        beforeWriting: (schema: StoredSecurable) => this.hooks.guard({ caller, action, schema, properties }),
        write:
          write &&
          (async (location) => {
            const written = await write(location, properties);
            ({ provenance } = written);
            return written.snapshot;
          }),
        named: async (id, { version }) => {
          if (tag) await this.tags.change(caller, { target: tableNamed(creation.name), ...tag });
          const [table] = await this.tables.byIds([id]);
          if (!table) throw new Error(`The new table ${id} is missing`);
          made = { caller, action, table, provenance, writeId: randomUUID(), version };
          if (hasSource(provenance)) await this.hooks.beforeReadable(made);
          if (keys) await this.keys.add(caller, creation.name, keys);
          if (policies) ofPolicies = await this.policies.attach(caller, creation.name, policies);
        },
      },
    );
    if (made && write) await this.path.announce(made);
    return made ? [...warnings, ...ofPolicies, ...propertyWarnings(properties.keys())] : [];
  }

  /** The table keeps its id, grants, tags, policies and history. */
  private async replace(request: WriteRequest, definition: TableDefinition): Promise<string[]> {
    const { name, location, source: query } = definition;
    const { properties, tag } = splitClassification(definition.properties);
    const policies = inlinePoliciesIn(request, definition);
    const { warnings } = await this.path.write(
      request,
      { action: 'REPLACE TABLE', table: name },
      async ({ table, snapshot: before }) => {
        if (location !== undefined && (await this.lake.resolve(location)) !== table.location) {
          const problem = `${table.securable.fullName} lies at ${displayUrl(table.location)}, and replacing it cannot move it`;
          throw new WeirError('INVALID_ARGUMENT', problem, {
            suggestion: 'Leave out LOCATION, or DROP it first.',
          });
        }
        const source = query && (await this.sources.open(request, query));
        return {
          properties,
          policies,
          provenance: source && provenanceOf(source),
          lastly: async () => tag && this.tags.change(request.caller, { target: tableNamed(name), ...tag }),
          run: async (options) => {
            const replacement = { ...options, ...shapeOf(definition, source), properties, replace: true };
            const { snapshot, rowCount } = await this.writeWhole(table.location, replacement, source);
            return {
              version: snapshot.version,
              committed: snapshot.version > before.version,
              rowCount,
              metrics: {},
              warnings: [],
            };
          },
        };
      },
    );
    if (definition.keys) await this.keys.add(request.caller, name, definition.keys, { replace: true });
    return [...warnings, ...propertyWarnings(properties.keys())];
  }

  private writeWhole(
    location: string,
    table: NewTable,
    source?: Source,
  ): Promise<{ snapshot: Snapshot; rowCount: number }> {
    const write = async (rows?: Rows): Promise<{ snapshot: Snapshot; rowCount: number }> => {
      const written = await this.lake.house.createTable(location, { ...table, rows });
      const [latest] = await written.history({ limit: 1 });
      const metrics = latest?.commitInfo?.['operationMetrics'] as Record<string, string> | undefined;
      return { snapshot: await written.snapshot(), rowCount: Number(metrics?.['numOutputRows'] ?? 0) };
    };
    return source ? source.rows.use(write, sourceRowsOf) : write();
  }

  private isVisible({ caller }: WriteRequest, name: Name): Promise<boolean> {
    return this.gatekeeper.read(caller, 'CREATE TABLE', async (subject) => {
      const securable = await this.securables.byName(tableNamed(name));
      return securable !== undefined && (await this.authorizer.accessTo(subject, securable)).visible;
    });
  }
}

/** A list beside a query is there for its masks, so it may not send a value into a column of another name. */
function requireSameNames(listed: readonly Field[], selected: readonly Field[]): void {
  const namesOf = (fields: readonly Field[]): string =>
    fields.map(({ name }) => formatName([name])).join(', ');
  if (namesOf(listed).toLowerCase() === namesOf(selected).toLowerCase()) return;
  throw new WeirError(
    'INVALID_ARGUMENT',
    `The list names ${namesOf(listed)}, and the query gives ${namesOf(selected)}`,
    {
      suggestion: 'Give the columns of the query the same names, with AS.',
    },
  );
}

function shapeOf({ columns, partitionedBy, comment }: TableDefinition, source?: Source): NewTable {
  const selected = source && fieldsFor(source.rows.columns);
  if (columns && selected) requireSameNames(columns, selected);
  return {
    fields: columns ?? selected ?? [],
    partitionColumns: partitionedBy,
    description: comment,
  };
}
