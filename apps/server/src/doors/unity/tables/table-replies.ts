import { Injectable } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import type { SecurableInfo, TableOverview } from '#lib/catalog';
import { type Destination, TableVending } from '#lib/governed-read';
import type { Name } from '#lib/sql';
import { commonFields, placeFields } from '../protocol/replies.js';
import { columnOf } from './columns.js';
import { servedTable } from './served-table.js';

export const JSON_TEXT = 'application/json; charset=utf-8';

/** Tables in the protocol's `TableInfo` shape, from the catalog's copy of their logs. */
@Injectable()
export class TableReplies {
  private readonly bodies: Record<Destination, WeakMap<TableOverview, string | Buffer>> = {
    storage: new WeakMap(),
    gateway: new WeakMap(),
  };

  constructor(private readonly vending: TableVending) {}

  /** Bytes are quicker to send, but new buffers hurry full collections, so a table's first reply is text. */
  jsonOf(caller: Caller, destination: Destination, name: Name): Promise<string | Buffer> {
    return this.vending.describe(caller, name, destination).then((table) => {
      const known = this.bodies[destination].get(table);
      if (typeof known === 'object') return known;
      const json = known
        ? Buffer.from(known)
        : JSON.stringify(tableInfoOf(table, this.vending.locationOf(table, destination)));
      this.bodies[destination].set(table, json);
      return json;
    });
  }

  async each(caller: Caller, destination: Destination, infos: readonly SecurableInfo[]): Promise<object[]> {
    const tables = await this.vending.describeEach(caller, infos, destination);
    return tables.map((table) => tableInfoOf(table, this.vending.locationOf(table, destination)));
  }
}

function tableInfoOf(table: TableOverview, location: string | undefined): object {
  const { fields, partitionColumns, managed, properties } = servedTable(table, location);
  // Several times faster than spreading them, and every lookup comes through here.
  return Object.assign(commonFields(table.info), placeFields(table.info), {
    table_id: table.info.id,
    table_type: managed ? 'MANAGED' : 'EXTERNAL',
    data_source_format: 'DELTA',
    storage_location: location,
    columns: fields.map((field, position) => columnOf(field, position, partitionColumns)),
    properties,
  });
}
