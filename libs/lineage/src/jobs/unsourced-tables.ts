import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Authorizer } from '#lib/catalog/internal';
import { Gatekeeper } from '#lib/identity';
import type { Target } from '#lib/sql';
import type { Page, PageRequest } from '#lib/store';
import { Database } from '#lib/store/internal';
import { LineageVisibility, type LineageNode } from '../graph/visibility.js';
import { SCAN_BATCH, visiblePage } from './visible-page.js';

export interface UnsourcedTable {
  readonly table: LineageNode;
  readonly lastWrite: Date;
  readonly jobs: readonly string[];
}

type Row = Omit<UnsourcedTable, 'table'> & { id: string; key: string };

const CANDIDATES = `
  SELECT * FROM (
    SELECT o.id, concat_ws(chr(1), c.name, s.name, o.name) COLLATE "C" AS key, written.at AS "lastWrite",
      ARRAY(SELECT job FROM lineage_writers WHERE node_id = o.id ORDER BY job LIMIT 100) AS jobs
    FROM securables o JOIN securables s ON s.id = o.parent_id JOIN securables c ON c.id = s.parent_id,
      LATERAL (SELECT at FROM harvested_commits WHERE table_id = o.id AND adds_data ORDER BY at DESC LIMIT 1) written
    WHERE o.kind = 'TABLE' AND ($2::uuid IS NULL OR $2 IN (o.id, s.id, c.id))
      AND NOT EXISTS (SELECT FROM lineage_edges WHERE target_id = o.id AND source_id <> o.id)) unsourced
  WHERE key > $1 ORDER BY key LIMIT ${SCAN_BATCH}`;

/** Tables that are written to and have no known source: where lineage is missing, and whom to ask for it. */
@Injectable()
export class UnsourcedTables {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly authorizer: Authorizer,
    private readonly visibility: LineageVisibility,
  ) {}

  list(caller: Caller, within: Target | undefined, page: PageRequest): Promise<Page<UnsourcedTable>> {
    return this.gatekeeper.read(caller, 'SHOW LINEAGE', async (subject) => {
      const scope =
        within && within.kind !== 'METASTORE' ? await this.authorizer.see(subject, within) : undefined;
      return visiblePage(
        page,
        (key) => this.database.query<Row>(CANDIDATES, [key, scope?.securable.id]),
        async (rows) => {
          const visible = await this.visibility.of(
            subject,
            rows.map(({ id }) => id),
          );
          return rows
            .filter(({ id }) => visible.sees(id))
            .map((row) => ({ ...row, table: visible.node(row.id) }));
        },
      );
    });
  }
}
