import { Controller, Get, Head, HttpCode, Param, Query } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { Browser, type Listing } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { CurrentCaller } from '../../http/authentication.js';
import { parsed } from '../../http/parsed.js';
import { PathNames } from './path-names.js';
import { CONFIG_ROUTE, NAMESPACE_ROUTE, NAMESPACES_ROUTE, type TablePath } from './protocol.js';

const PAGE_SIZE = 1000;
const TABLE = '/namespaces/{namespace}/tables/{table}';
const ENDPOINTS = [
  'GET /namespaces',
  'GET /namespaces/{namespace}',
  'HEAD /namespaces/{namespace}',
  'GET /namespaces/{namespace}/tables',
  `GET ${TABLE}`,
  `HEAD ${TABLE}`,
  `GET ${TABLE}/credentials`,
  `POST ${TABLE}/metrics`,
  `POST ${TABLE}/plan`,
  `GET ${TABLE}/plan/{plan-id}`,
  `DELETE ${TABLE}/plan/{plan-id}`,
  `POST ${TABLE}/tasks`,
].map((endpoint) => endpoint.replace(' ', ' /v1/{prefix}'));

/** Trino would keep a user's token under their name and a text of the client's choice, and use it for later queries. */
const NO_SHARED_SESSIONS = { 'auth.session-timeout-ms': '0' };

const CONFIG = z.object({ warehouse: z.string().optional() });
const PARENT = z.object({ parent: z.string().optional() });
const PAGING = z.object({
  pageToken: z.string().optional(),
  pageSize: z.coerce.number().int().min(1).optional(),
});

type SchemaPath = Omit<TablePath, 'table'>;

/** The configuration, and the names of what the caller may see. */
@Controller()
export class NamespacesController {
  constructor(private readonly browser: Browser) {}

  @Get(CONFIG_ROUTE)
  async config(@CurrentCaller() caller: Caller, @Query() query: unknown): Promise<object> {
    const { warehouse } = parsed(CONFIG, query);
    const { name } = warehouse
      ? await this.browser.get(caller, { kind: 'CATALOG', name: [warehouse] })
      : await this.onlyCatalog(caller);
    const overrides = { prefix: encodeURIComponent(name), ...NO_SHARED_SESSIONS };
    return { defaults: {}, overrides, endpoints: ENDPOINTS };
  }

  @Get(NAMESPACES_ROUTE)
  async namespaces(
    @CurrentCaller() caller: Caller,
    @Param('catalog') catalog: string,
    @Query() query: unknown,
  ): Promise<object> {
    const { parent } = parsed(PARENT, query);
    if (parent) {
      await this.exists(caller, { catalog, schema: parent });
      return { namespaces: [], 'next-page-token': null };
    }
    const { names, next } = await this.list(caller, { kind: 'SCHEMA', parent: [catalog] }, query);
    return { namespaces: names.map((name) => [name]), 'next-page-token': next };
  }

  // Before the GET, for which Fastify would otherwise add a HEAD of its own.
  @Head(NAMESPACE_ROUTE)
  @HttpCode(204)
  async exists(@CurrentCaller() caller: Caller, @PathNames() path: SchemaPath): Promise<void> {
    await this.namespace(caller, path);
  }

  @Get(NAMESPACE_ROUTE)
  async namespace(
    @CurrentCaller() caller: Caller,
    @PathNames() { catalog, schema }: SchemaPath,
  ): Promise<object> {
    const { name, comment } = await this.browser.get(caller, { kind: 'SCHEMA', name: [catalog, schema] });
    return { namespace: [name], properties: comment ? { comment } : {} };
  }

  @Get(`${NAMESPACE_ROUTE}/tables`)
  async tables(
    @CurrentCaller() caller: Caller,
    @PathNames() { catalog, schema }: SchemaPath,
    @Query() query: unknown,
  ): Promise<object> {
    const listing = { kind: 'TABLE', parent: [catalog, schema], withViews: true } as const;
    const { names, next } = await this.list(caller, listing, query);
    return { identifiers: names.map((name) => ({ namespace: [schema], name })), 'next-page-token': next };
  }

  /** A client that sends neither parameter must get everything. */
  private async list(
    caller: Caller,
    listing: Listing,
    query: unknown,
  ): Promise<{ names: string[]; next: string | null }> {
    const { pageToken, pageSize } = parsed(PAGING, query);
    const first = Math.min(pageSize ?? PAGE_SIZE, PAGE_SIZE);
    const names: string[] = [];
    let after = pageToken || undefined;
    do {
      caller.signal?.throwIfAborted();
      const page = await this.browser.list(caller, listing, { first, after });
      names.push(...page.items.map(({ name }) => name));
      after = page.hasNext ? page.cursors.at(-1) : undefined;
    } while (after !== undefined && pageToken === undefined && pageSize === undefined);
    return { names, next: after ?? null };
  }

  private async onlyCatalog(caller: Caller): Promise<{ name: string }> {
    const { items } = await this.browser.list(caller, { kind: 'CATALOG' }, { first: 2 });
    if (items.length === 1) return items[0]!;
    throw new WeirError('INVALID_ARGUMENT', 'The request names no warehouse', {
      suggestion: "Set the client's warehouse to the name of a Weir catalog.",
    });
  }
}
