import { Body, Controller, HttpCode, Param, Patch, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { Volumes, type SecurableInfo } from '#lib/catalog';
import { WeirError } from '#lib/errors';
import { parseName } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { COMMON_UPDATES } from '../namespace/edits.js';
import { SecurablesController } from '../namespace/securables.controller.js';
import { mounted } from '../protocol/mounts.js';
import { commonFields, placeFields } from '../protocol/replies.js';
import { parsed, targetNamed, TEXT } from '../protocol/requests.js';

const kind = 'VOLUME';

const CREATION = z.object({
  name: z.string(),
  catalog_name: z.string(),
  schema_name: z.string(),
  volume_type: z.enum(['MANAGED', 'EXTERNAL']),
  comment: TEXT,
  storage_location: TEXT,
});

@Controller(mounted('volumes'))
export class VolumesController extends SecurablesController {
  protected readonly kind = kind;
  protected readonly key = 'volumes';

  constructor(private readonly volumes: Volumes) {
    super();
  }

  @Post()
  @HttpCode(200)
  async create(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<object> {
    const given = parsed(CREATION, body);
    const location = given.storage_location || undefined;
    if ((given.volume_type === 'EXTERNAL') !== (location !== undefined))
      throw new WeirError(
        'INVALID_ARGUMENT',
        'An EXTERNAL volume needs a storage_location, and a MANAGED one takes none',
      );
    const name = [given.catalog_name, given.schema_name, given.name];
    await this.volumes.create(caller, { name, comment: given.comment, location });
    return this.describe(caller, await this.browser.get(caller, { kind, name }));
  }

  @Patch(':name')
  update(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Body() body: unknown,
  ): Promise<object> {
    return this.edits.update(caller, targetNamed(kind, name), parsed(COMMON_UPDATES, body), {
      describe: (info) => this.describe(caller, info),
    });
  }

  protected async describe(caller: Caller, info: SecurableInfo): Promise<object> {
    const { location, managed } = await this.volumes.describe(caller, parseName(info.fullName));
    return {
      ...commonFields(info),
      ...placeFields(info),
      volume_id: info.id,
      volume_type: managed ? 'MANAGED' : 'EXTERNAL',
      storage_location: location ?? undefined,
    };
  }
}
