import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Browser, type SecurableInfo, TableDescriptions } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import { type DataType, Types } from '#lib/expr';
import { Views } from '#lib/lineage';
import { type Name, parseDataType } from '#lib/sql';
import type { NamePattern } from './name-pattern.js';

const PAGE_SIZE = 1000;
const TABLES_AT_ONCE = 100;

export type RelationKind = 'TABLE' | 'VIEW';
export const RELATION_KINDS: readonly RelationKind[] = ['TABLE', 'VIEW'];

export type Patterns<Level extends string> = Readonly<Record<Level, NamePattern>>;

export interface SchemaRow {
  readonly catalog: string;
  readonly schema: string;
}

export interface RelationRow extends SchemaRow {
  readonly info: SecurableInfo;
}

interface ColumnFacts {
  readonly name: string;
  readonly dataType: DataType;
  readonly nullable: boolean;
  readonly comment: string | null;
}

export interface ColumnRow extends RelationRow, ColumnFacts {
  /** From 0, among the columns that the caller sees. */
  readonly index: number;
}

/** Lists what a caller may see, in batches and in order of name. */
@Injectable()
export class CatalogWalker {
  constructor(
    private readonly browser: Browser,
    private readonly tables: TableDescriptions,
    private readonly views: Views,
  ) {}

  catalogs(caller: Caller, pattern: NamePattern): Promise<SecurableInfo[]> {
    return this.children(caller, 'CATALOG', [], pattern);
  }

  async *schemas(caller: Caller, patterns: Patterns<'catalog' | 'schema'>): AsyncIterable<SchemaRow[]> {
    for (const { name: catalog } of await this.catalogs(caller, patterns.catalog)) {
      const schemas = await this.children(caller, 'SCHEMA', [catalog], patterns.schema);
      yield schemas.map(({ name }) => ({ catalog, schema: name }));
    }
  }

  async *relations(
    caller: Caller,
    patterns: Patterns<'catalog' | 'schema' | 'table'>,
    kinds = RELATION_KINDS,
  ): AsyncIterable<RelationRow[]> {
    for await (const schemas of this.schemas(caller, patterns)) {
      for (const parent of schemas) {
        const lists = kinds.map((kind) =>
          this.children(caller, kind, [parent.catalog, parent.schema], patterns.table),
        );
        yield patterns.table.filter((await Promise.all(lists)).flat()).map((info) => ({ ...parent, info }));
      }
    }
  }

  async *columns(
    caller: Caller,
    patterns: Patterns<'catalog' | 'schema' | 'table' | 'column'>,
  ): AsyncIterable<ColumnRow[]> {
    for await (const relations of this.relations(caller, patterns)) {
      for (let start = 0; start < relations.length; start += TABLES_AT_ONCE) {
        const some = relations.slice(start, start + TABLES_AT_ONCE);
        const tables = await this.tables.getEach(
          caller,
          some.map(({ info }) => info.id),
        );
        for (const relation of some) {
          const columns: readonly ColumnFacts[] =
            tables.get(relation.info.id)?.columns ?? (await this.viewColumns(caller, relation));
          yield patterns.column.filter(columns.map((column, index) => ({ ...column, ...relation, index })));
        }
      }
    }
  }

  private async viewColumns(caller: Caller, { catalog, schema, info }: RelationRow): Promise<ColumnFacts[]> {
    const view = await this.views.find(caller, [catalog, schema, info.name]);
    return (view?.columns ?? []).map(({ name, type }) => ({
      name,
      dataType: type === null ? Types.string : parseDataType(type),
      nullable: true,
      comment: null,
    }));
  }

  private async children(
    caller: Caller,
    kind: 'CATALOG' | 'SCHEMA' | RelationKind,
    parent: Name,
    pattern: NamePattern,
  ): Promise<SecurableInfo[]> {
    const found: SecurableInfo[] = [];
    try {
      for (let after: string | undefined, hasNext = true; hasNext;) {
        caller.signal?.throwIfAborted();
        const page = await this.browser.list(
          caller,
          { kind, parent, like: pattern.like },
          { first: PAGE_SIZE, after },
        );
        found.push(...page.items);
        [after, hasNext] = [page.cursors.at(-1), page.hasNext];
      }
    } catch (error) {
      // The parent was dropped or hidden after it was listed.
      if (!hasCode(error, 'NOT_FOUND')) throw error;
    }
    return pattern.filter(found);
  }
}
