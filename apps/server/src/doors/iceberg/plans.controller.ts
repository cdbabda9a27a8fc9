import { randomUUID } from 'node:crypto';
import { Body, Controller, Delete, Get, Header, HttpCode, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { IcebergTables, type PlanPosition, TableVending } from '#lib/governed-read';
import { CurrentCaller } from '../../http/authentication.js';
import { parsed } from '../../http/parsed.js';
import { printExact } from './exact-json.js';
import { parseToken, scanOf, tokenOf } from './plan-requests.js';
import { PathNames } from './path-names.js';
import { nameOf, PLAN_ROUTE, type TablePath, TASKS_ROUTE } from './protocol.js';

const FILES_IN_PAGE = 1000;
/** Each task repeats the filter. */
const FILTER_BYTES_IN_PAGE = 8 * 2 ** 20;

const FETCH_TASKS = z.object({ 'plan-task': z.string() });
const AsJson = Header('content-type', 'application/json; charset=utf-8');

/** Server-side planning. A plan is complete at once, since PyIceberg does not wait for one. */
@Controller()
export class PlansController {
  constructor(
    private readonly tables: IcebergTables,
    private readonly vending: TableVending,
  ) {}

  @Post(PLAN_ROUTE)
  @HttpCode(200)
  @AsJson
  async plan(
    @CurrentCaller() caller: Caller,
    @PathNames() path: TablePath,
    @Body() body: unknown,
  ): Promise<string> {
    const request = typeof body === 'string' ? body : '{}';
    const tasks = await this.page(caller, path, request, undefined);
    return printExact({ status: 'completed', 'plan-id': randomUUID(), ...tasks });
  }

  /** The specification has a completed plan's tasks in its first answer, and not fetched later. So no plan is kept. */
  @Get(`${PLAN_ROUTE}/:id`)
  async fetch(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<never> {
    await this.vending.describe(caller, nameOf(path), 'gateway');
    throw new WeirError('NOT_FOUND', 'Weir keeps no plan after its first answer', {
      suggestion: 'Plan the scan again.',
    });
  }

  /** There is nothing to release. */
  @Delete(`${PLAN_ROUTE}/:id`)
  @HttpCode(204)
  async cancel(@CurrentCaller() caller: Caller, @PathNames() path: TablePath): Promise<void> {
    await this.vending.describe(caller, nameOf(path), 'gateway');
  }

  @Post(TASKS_ROUTE)
  @HttpCode(200)
  @AsJson
  async tasks(
    @CurrentCaller() caller: Caller,
    @PathNames() path: TablePath,
    @Body() body: unknown,
  ): Promise<string> {
    const token = parsed(FETCH_TASKS, body)['plan-task'];
    return printExact(await this.page(caller, path, ...parseToken(token)));
  }

  private async page(
    caller: Caller,
    path: TablePath,
    request: string,
    from: PlanPosition | undefined,
  ): Promise<object> {
    const scan = scanOf(request);
    const maxFiles = Math.min(
      FILES_IN_PAGE,
      Math.ceil(FILTER_BYTES_IN_PAGE / printExact(scan.filter).length),
    );
    const { files, next } = await this.tables.plan(caller, nameOf(path), scan, { from, maxFiles });
    const fileTasks = files.map(({ url, size, rowCount }) => ({
      'data-file': {
        content: 'data',
        'file-path': url,
        'file-format': 'parquet',
        'spec-id': 0,
        partition: [],
        'file-size-in-bytes': size,
        'record-count': rowCount,
      },
      // Without it, PyIceberg would count all the file's rows.
      'residual-filter': scan.filter,
    }));
    return { 'file-scan-tasks': fileTasks, 'plan-tasks': next && [tokenOf(request, next)] };
  }
}
