import { Delete, Get, Inject, Param, Query } from '@nestjs/common';
import type { Caller } from '#lib/audit';
import { Browser, type Listing, type SecurableInfo } from '#lib/catalog';
import { hasCode } from '#lib/errors';
import { CurrentCaller } from '../../../http/authentication.js';
import { Listings } from '../protocol/listings.js';
import { targetNamed } from '../protocol/requests.js';
import { Edits } from './edits.js';

/** The routes that list, get and delete one kind of object. A subclass adds those that create and update it. */
export abstract class SecurablesController {
  @Inject(Browser) protected readonly browser!: Browser;
  @Inject(Edits) protected readonly edits!: Edits;
  @Inject(Listings) private readonly listings!: Listings;

  protected abstract readonly kind: Listing['kind'];
  /** The field of a listing that holds the objects. */
  protected abstract readonly key: string;

  @Get()
  list(@CurrentCaller() caller: Caller, @Query() query: unknown): Promise<object> {
    const { kind, key } = this;
    return this.listings.page(caller, { kind, key, query }, (infos) => this.describeEach(caller, infos));
  }

  @Get(':name')
  async get(@CurrentCaller() caller: Caller, @Param('name') name: string): Promise<object> {
    return this.describe(caller, await this.browser.get(caller, targetNamed(this.kind, name)));
  }

  @Delete(':name')
  delete(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Query() query: unknown,
  ): Promise<object> {
    // The protocol has no `force` for volumes.
    return this.edits.delete(caller, targetNamed(this.kind, name), this.kind === 'VOLUME' ? {} : query);
  }

  protected abstract describe(caller: Caller, info: SecurableInfo): Promise<object>;

  /** Passes over what was dropped since it was listed. */
  protected async describeEach(caller: Caller, infos: SecurableInfo[]): Promise<object[]> {
    const described: object[] = [];
    for (const info of infos) {
      try {
        described.push(await this.describe(caller, info));
      } catch (error) {
        if (!hasCode(error, 'NOT_FOUND')) throw error;
      }
    }
    return described;
  }
}
