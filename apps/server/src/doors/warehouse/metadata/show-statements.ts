import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Browser, keyClause, TableKeys } from '#lib/catalog';
import type { Rows } from '#lib/core';
import { typeName } from '#lib/expr';
import type { DriverListing, Name, Statement } from '#lib/sql';
import type { Session } from '#lib/statements';
import { type Cell, flag, int, listed, type Result, text } from '../results/result.js';
import { radixOf, scaleOf, sizeOf } from '../results/sql-types.js';
import { CatalogWalker, type Patterns } from './catalog-walker.js';
import { functionsLike, RETURNS_NO_TABLE } from './jdbc-listings.js';
import { NamePattern } from './name-pattern.js';

/** SHOW and DESCRIBE with the columns that Databricks gives them, which its drivers read by name. */
@Injectable()
export class ShowStatements {
  constructor(
    private readonly walker: CatalogWalker,
    private readonly browser: Browser,
    private readonly keys: TableKeys,
  ) {}

  /** Undefined for the kinds that no driver lists. */
  async securables(
    caller: Caller,
    { of, parent = [], like }: Statement<'showSecurables'>,
    session: Session,
  ): Promise<Result | undefined> {
    const pattern = NamePattern.like(like);
    if (of === 'CATALOG')
      return listed([await this.walker.catalogs(caller, pattern)], { catalog: text((row) => row.name) });
    if (of !== 'SCHEMA' && of !== 'TABLE' && of !== 'VIEW') return undefined;
    const container = session.target({ kind: of === 'SCHEMA' ? 'CATALOG' : 'SCHEMA', name: parent });
    await this.browser.get(caller, container);
    const within = exactly(container.name);
    if (of === 'SCHEMA') return this.schemas(caller, { ...within, schema: pattern });
    if (of === 'VIEW') {
      return listed(this.walker.relations(caller, { ...within, table: pattern }, ['VIEW']), {
        namespace: text((row) => row.schema),
        viewName: text((row) => row.info.name),
        isTemporary: flag(() => false),
        isMaterialized: flag(() => false),
      });
    }
    return listed(this.walker.relations(caller, { ...within, table: pattern }), {
      database: text((row) => row.schema),
      tableName: text((row) => row.info.name),
      isTemporary: flag(() => false),
    });
  }

  /** `described` is what Weir's own DESCRIBE gave. */
  async description(caller: Caller, name: Name, described: Rows, isExtended: boolean): Promise<Result> {
    const positions = ['name', 'type', 'comment'].map((wanted) =>
      described.columns.findIndex((column) => column.name === wanted),
    );
    const rows: Cell[][] = [];
    for await (const batch of described.values())
      rows.push(...batch.map((row) => positions.map((i) => row[i] as Cell)));
    for await (const found of isExtended ? this.walker.relations(caller, exactly(name)) : []) {
      for (const { catalog, schema, info } of found) {
        const details = {
          '': '',
          '# Detailed Table Information': '',
          Catalog: catalog,
          Database: schema,
          Table: info.name,
          Type: info.kind,
          Owner: info.owner,
          ...(info.comment && { Comment: info.comment }),
        };
        rows.push(...Object.entries(details).map((entry) => [...entry, '']));
        const keys = await this.keys.list(caller, name);
        if (keys.length > 0) rows.push(['', '', ''], ['# Constraints', '', '']);
        rows.push(...keys.map((key) => [key.name, keyClause(key), '']));
      }
    }
    return listed([rows], {
      col_name: text((row) => row[0]),
      data_type: text((row) => row[1] ?? 'STRING'),
      comment: text((row) => row[2]),
    });
  }

  listing(caller: Caller, listing: DriverListing): Result {
    const like = NamePattern.like(listing.like);
    const within = {
      catalog: NamePattern.exactly(listing.catalog),
      schema: NamePattern.like(listing.schema),
    };
    switch (listing.of) {
      case 'schemas':
        return this.schemas(caller, { ...within, schema: like });
      case 'tables':
        return listed(this.walker.relations(caller, { ...within, table: like }), {
          namespace: text((row) => row.schema),
          tableName: text((row) => row.info.name),
          isTemporary: flag(() => false),
          catalogName: text((row) => row.catalog),
          tableType: text((row) => row.info.kind),
          remarks: text((row) => row.info.comment),
        });
      case 'columns':
        return this.columns(caller, { ...within, table: NamePattern.like(listing.table), column: like });
      case 'functions':
        return listed([functionsLike(like)], {
          functionName: text((row) => row.name),
          catalogName: text(),
          namespace: text(),
          remarks: text(),
          functionType: int(() => RETURNS_NO_TABLE),
          specificName: text((row) => row.name),
        });
    }
  }

  private schemas(caller: Caller, patterns: Patterns<'catalog' | 'schema'>): Result {
    return listed(this.walker.schemas(caller, patterns), {
      databaseName: text((row) => row.schema),
      catalog: text((row) => row.catalog),
    });
  }

  private columns(caller: Caller, patterns: Patterns<'catalog' | 'schema' | 'table' | 'column'>): Result {
    return listed(this.walker.columns(caller, patterns), {
      col_name: text((row) => row.name),
      catalogName: text((row) => row.catalog),
      namespace: text((row) => row.schema),
      tableName: text((row) => row.info.name),
      columnType: text((row) => typeName(row.dataType)),
      columnSize: int((row) => sizeOf(row.dataType)),
      decimalDigits: int((row) => scaleOf(row.dataType)),
      radix: int((row) => radixOf(row.dataType)),
      isNullable: text((row) => String(row.nullable)),
      remarks: text((row) => row.comment),
      ordinalPosition: int((row) => row.index + 1),
      isAutoIncrement: text(() => 'NO'),
      isGenerated: text(() => 'NO'),
    });
  }
}

function exactly([catalog, schema, table]: Name): Patterns<'catalog' | 'schema' | 'table'> {
  return {
    catalog: NamePattern.exactly(catalog),
    schema: NamePattern.exactly(schema),
    table: NamePattern.exactly(table),
  };
}
