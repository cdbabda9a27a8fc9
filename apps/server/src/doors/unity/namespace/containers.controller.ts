import { Body, Controller, HttpCode, Param, Patch, Post, type Type } from '@nestjs/common';
import { z } from 'zod';
import type { Caller } from '#lib/audit';
import { ContainerProperties, Namespace, type SecurableInfo } from '#lib/catalog';
import { Gatekeeper } from '#lib/identity';
import type { Target } from '#lib/sql';
import { CurrentCaller } from '../../../http/authentication.js';
import { notSupported } from '../protocol/errors.js';
import { mounted } from '../protocol/mounts.js';
import { commonFields, placeFields } from '../protocol/replies.js';
import { parsed, PROPERTIES, targetNamed, TEXT } from '../protocol/requests.js';
import { COMMON_UPDATES } from './edits.js';
import { SecurablesController } from './securables.controller.js';

const CREATION = z.object({ name: z.string(), comment: TEXT, properties: PROPERTIES, storage_root: TEXT });
const IN_CATALOG = z.object({ catalog_name: z.string() });
const UPDATE = COMMON_UPDATES.extend({ properties: PROPERTIES });

/** Catalogs and schemas have the same routes. */
export function containersController(kind: 'CATALOG' | 'SCHEMA'): Type {
  const key = `${kind.toLowerCase()}s`;

  @Controller(mounted(key))
  class ContainersController extends SecurablesController {
    protected readonly kind = kind;
    protected readonly key = key;

    constructor(
      private readonly gatekeeper: Gatekeeper,
      private readonly namespace: Namespace,
      private readonly properties: ContainerProperties,
    ) {
      super();
    }

    @Post()
    @HttpCode(200)
    create(@CurrentCaller() caller: Caller, @Body() body: unknown): Promise<object> {
      const { name, comment, properties = {}, storage_root: root } = parsed(CREATION, body);
      if (root) throw notSupported('A storage_root is', 'Give each table a storage_location.');
      const target: Target = {
        kind,
        name: kind === 'SCHEMA' ? [parsed(IN_CATALOG, body).catalog_name, name] : [name],
      };
      return this.gatekeeper.change(caller, `CREATE ${kind}`, async () => {
        await this.namespace.create(caller, kind, { name: target.name, comment });
        if (Object.keys(properties).length > 0) await this.properties.replace(caller, target, properties);
        return this.describe(caller, await this.browser.get(caller, target));
      });
    }

    @Patch(':name')
    update(
      @CurrentCaller() caller: Caller,
      @Param('name') name: string,
      @Body() body: unknown,
    ): Promise<object> {
      const target = targetNamed(kind, name);
      const { properties, ...common } = parsed(UPDATE, body);
      return this.edits.update(caller, target, common, {
        // Generated clients send an empty map when they mean to leave the properties alone.
        own: async () => {
          if (properties && Object.keys(properties).length > 0)
            await this.properties.replace(caller, target, properties);
        },
        describe: (info) => this.describe(caller, info),
      });
    }

    protected override async describeEach(caller: Caller, infos: SecurableInfo[]): Promise<object[]> {
      const properties = await this.properties.getEach(
        caller,
        infos.map(({ id }) => id),
      );
      return infos.map((info) => replyOf(info, properties.get(info.id)));
    }

    protected async describe(caller: Caller, info: SecurableInfo): Promise<object> {
      return replyOf(info, (await this.properties.getEach(caller, [info.id])).get(info.id));
    }
  }
  return ContainersController;
}

function replyOf(info: SecurableInfo, properties: object = {}): object {
  const own = info.kind === 'SCHEMA' ? { ...placeFields(info), schema_id: info.id } : { id: info.id };
  return { ...commonFields(info), ...own, properties };
}
