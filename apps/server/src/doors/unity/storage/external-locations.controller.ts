import { Body, Controller, HttpCode, Param, Patch, Post } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { ExternalLocations, type SecurableInfo } from '#lib/catalog';
import { CurrentCaller } from '../../../http/authentication.js';
import { COMMON_UPDATES } from '../namespace/edits.js';
import { SecurablesController } from '../namespace/securables.controller.js';
import { mounted } from '../protocol/mounts.js';
import { commonFields } from '../protocol/replies.js';
import { parsed, targetNamed, TEXT } from '../protocol/requests.js';

const kind = 'EXTERNAL LOCATION';

const CREATION = z.object({ name: z.string(), url: z.string(), credential_name: TEXT, comment: TEXT });
const UPDATE = COMMON_UPDATES.extend({ url: TEXT, credential_name: TEXT });

@Controller(mounted('external-locations'))
export class ExternalLocationsController extends SecurablesController {
  protected readonly kind = kind;
  protected readonly key = 'external_locations';

  constructor(private readonly locations: ExternalLocations) {
    super();
  }

  @Post()
  @HttpCode(200)
  async create(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<object> {
    const { name, url, credential_name: credential, comment } = parsed(CREATION, body);
    await this.locations.create(caller, { name: [name], url, credential: credential || undefined, comment });
    return this.get(caller, name);
  }

  @Patch(':name')
  update(
    @CurrentCaller() caller: Caller,
    @Param('name') name: string,
    @Body() body: unknown,
  ): Promise<object> {
    const { url, credential_name: credential, ...common } = parsed(UPDATE, body);
    return this.edits.update(caller, targetNamed(kind, name), common, {
      own: async () => {
        if (url !== undefined || credential)
          await this.locations.repoint(caller, [name], { url, credential: credential || undefined });
      },
      describe: (info) => this.describe(caller, info),
    });
  }

  protected async describe(caller: Caller, info: SecurableInfo): Promise<object> {
    const { url, credential, credentialId } = await this.locations.describe(caller, [info.name]);
    return {
      ...commonFields(info),
      id: info.id,
      url: url ?? undefined,
      credential_name: credential ?? undefined,
      credential_id: credentialId ?? undefined,
    };
  }
}
