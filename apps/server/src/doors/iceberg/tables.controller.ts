import { Controller, Get, Head, HttpCode, Inject, Post } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { IcebergTables, type StorageAccess, TableVending } from '#lib/governed-read';
import { SETTINGS } from '#lib/store';
import type { ServerOptions } from '../../configuration/server-options.js';
import { CurrentCaller } from '../../http/authentication.js';
import { PathNames } from './path-names.js';
import { nameOf, TABLE_ROUTE, type TablePath } from './protocol.js';

/** Any will do, but a client without one asks AWS for the bucket's. */
const REGION = 'us-east-1';

interface StorageCredential {
  readonly prefix: string;
  readonly config: Readonly<Record<string, string | undefined>>;
}

@Controller()
export class TablesController {
  constructor(
    @Inject(SETTINGS) private readonly options: Pick<ServerOptions, 'publicUrl'>,
    private readonly tables: IcebergTables,
    private readonly vending: TableVending,
  ) {}

  // Before the GET, for which Fastify would otherwise add a HEAD of its own.
  @Head(TABLE_ROUTE)
  @HttpCode(204)
  async exists(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<void> {
    await this.vending.describe(caller, nameOf(path), 'gateway');
  }

  @Get(TABLE_ROUTE)
  async load(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<object> {
    const { metadataLocation, metadata, access } = await this.tables.load(caller, nameOf(path));
    const credential = this.credentialOf(access, caller, path);
    return {
      'metadata-location': metadataLocation,
      metadata,
      // Older clients take the keys from here.
      config: credential.config,
      'storage-credentials': [credential],
    };
  }

  @Get(`${TABLE_ROUTE}/credentials`)
  async credentials(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<object> {
    const access = await this.vending.vend(caller, { name: nameOf(path) }, 'READ', 'gateway');
    return { 'storage-credentials': [this.credentialOf(access, caller, path)] };
  }

  /** Reports are not kept. */
  @Post(`${TABLE_ROUTE}/metrics`)
  @HttpCode(204)
  metrics(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<void> {
    return this.exists(caller, path);
  }

  private credentialOf(
    { url, keys, expiresAt }: StorageAccess,
    caller: Caller,
    path: TablePath,
  ): StorageCredential {
    if (keys?.kind !== 's3') throw new Error('The gateway has vended no S3 keys');
    const [catalog, schema, table] = nameOf(path).map(encodeURIComponent);
    const config = {
      's3.endpoint': this.options.publicUrl?.replace(/\/+$/, '') ?? caller.origin,
      's3.path-style-access': 'true',
      's3.region': REGION,
      'client.region': REGION,
      's3.access-key-id': keys.accessKeyId,
      's3.secret-access-key': keys.secretAccessKey,
      's3.session-token': keys.sessionToken,
      's3.session-token-expires-at-ms': String(expiresAt.getTime()),
      'client.refresh-credentials-endpoint': `v1/${catalog}/namespaces/${schema}/tables/${table}/credentials`,
    };
    return { prefix: url, config };
  }
}
