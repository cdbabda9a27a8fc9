import { Body, Controller, Delete, Get, Header, HttpCode, Param, Post, Query } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { Registrar } from '#lib/catalog';
import { hasCode, WeirError } from '#lib/errors';
import type { Destination } from '#lib/governed-read';
import { TableCreator } from '#lib/governed-write';
import { CurrentCaller } from '../../../http/authentication.js';
import { Edits } from '../namespace/edits.js';
import { catalogManagedTables, notSupported } from '../protocol/errors.js';
import { Listings } from '../protocol/listings.js';
import { MountDestination, mounted } from '../protocol/mounts.js';
import { optional, parsed, PROPERTIES, targetNamed, TEXT } from '../protocol/requests.js';
import { COLUMN, schemaOf } from './columns.js';
import { JSON_TEXT, TableReplies } from './table-replies.js';

const CREATION = z.object({
  name: z.string(),
  catalog_name: z.string(),
  schema_name: z.string(),
  table_type: z.enum(['EXTERNAL', 'MANAGED', 'STREAMING_TABLE', 'MATERIALIZED_VIEW', 'METRIC_VIEW', 'VIEW']),
  data_source_format: TEXT,
  columns: optional(z.array(COLUMN)),
  storage_location: TEXT,
  comment: TEXT,
  properties: PROPERTIES,
});

@Controller(mounted('tables'))
export class TablesController {
  constructor(
    private readonly registrar: Registrar,
    private readonly creator: TableCreator,
    private readonly replies: TableReplies,
    private readonly listings: Listings,
    private readonly edits: Edits,
  ) {}

  @Post()
  @HttpCode(200)
  @Header('content-type', JSON_TEXT)
  async create(
    @CurrentCaller() caller: Caller,
    @MountDestination() destination: Destination,
    @Body() body: unknown,
  ): Promise<string | Buffer> {
    const given = parsed(CREATION, body);
    const { table_type: type, data_source_format: format = 'DELTA' } = given;
    const location = given.storage_location || undefined;
    if (type === 'MANAGED' && location) throw catalogManagedTables();
    if (type !== 'EXTERNAL' && type !== 'MANAGED')
      throw notSupported(`Creating a ${type} through this API is`);
    if (format !== 'DELTA') throw notSupported('Formats other than DELTA are');
    if (type === 'EXTERNAL' && !location)
      throw new WeirError('INVALID_ARGUMENT', 'An EXTERNAL table needs a storage_location');

    const name = [given.catalog_name, given.schema_name, given.name];
    const schema = given.columns?.length ? schemaOf(given.columns) : undefined;
    const creation = { name, location, comment: given.comment, ...schema };
    // Engines add properties of their own that the log lacks, so these count only for a new log.
    const properties = new Map(Object.entries(given.properties ?? {}));
    const isNew =
      schema && properties.size > 0 && !(location && (await this.holdsATable(caller, name, location)));
    await this.creator.create({ caller }, isNew ? { ...creation, properties } : creation);
    return this.replies.jsonOf(caller, destination, name);
  }

  @Get()
  list(
    @CurrentCaller() caller: Caller,
    @MountDestination() destination: Destination,
    @Query() query: unknown,
  ): Promise<object> {
    const withViews = destination === 'gateway';
    return this.listings.page(caller, { kind: 'TABLE', withViews, key: 'tables', query }, (infos) =>
      this.replies.each(caller, destination, infos),
    );
  }

  @Delete(':name')
  delete(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<object> {
    return this.edits.delete(caller, targetNamed('TABLE', name));
  }

  private async holdsATable(caller: Caller, name: string[], location: string): Promise<boolean> {
    try {
      await this.registrar.register(caller, { name, location }, { dryRun: true });
      return true;
    } catch (error) {
      if (hasCode(error, 'PATH_NOT_FOUND', 'NOT_A_DELTA_TABLE')) return false;
      throw error;
    }
  }
}
