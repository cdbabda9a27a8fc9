import { Injectable } from '@nestjs/common';
import { AuditTrail, type Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { Gatekeeper } from '#lib/identity';
import type { Target } from '#lib/sql';
import { Database } from '#lib/store';
import { Authorizer } from '../access/authorizer.js';
import { SecurableStore } from './securable-store.js';
import { auditObjectOf } from './target.js';

type Properties = Readonly<Record<string, string>>;

const MAX_LENGTH = 65_536;

/** Free-form notes that engines keep on a catalog or a schema. They decide nothing. */
@Injectable()
export class ContainerProperties {
  constructor(
    private readonly database: Database,
    private readonly gatekeeper: Gatekeeper,
    private readonly securables: SecurableStore,
    private readonly authorizer: Authorizer,
    private readonly audit: AuditTrail,
  ) {}

  /** By id, for those that the caller may see and that have any. */
  getEach(caller: Caller, ids: readonly string[]): Promise<Map<string, Properties>> {
    return this.gatekeeper.read(caller, 'DESCRIBE', async (subject) => {
      const accesses = await this.authorizer.accessToEach(subject, await this.securables.byIds(ids));
      return this.stored(accesses.filter(({ visible }) => visible).map(({ securable }) => securable.id));
    });
  }

  replace(caller: Caller, target: Target, properties: Properties): Promise<void> {
    const action = 'SET PROPERTIES';
    return this.gatekeeper.change(caller, action, async (subject) => {
      const { securable } = await this.authorizer.manage(subject, target);
      const json = JSON.stringify(properties);
      if (json.length > MAX_LENGTH)
        throw new WeirError('LIMIT_EXCEEDED', `Properties are limited to ${MAX_LENGTH} characters in all`);
      const before = (await this.stored([securable.id])).get(securable.id) ?? {};
      await this.database.query(
        'INSERT INTO container_properties VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET properties = $2',
        [securable.id, json],
      );
      await this.database.query('UPDATE securables SET updated_at = $2 WHERE id = $1', [
        securable.id,
        new Date(),
      ]);
      await this.audit.recordChange(caller, {
        action,
        object: auditObjectOf(securable),
        before: { properties: before },
        after: { properties },
      });
    });
  }

  private async stored(ids: readonly string[]): Promise<Map<string, Properties>> {
    const rows = await this.database.query<{ id: string; properties: Properties }>(
      'SELECT id, properties FROM container_properties WHERE id = ANY($1::uuid[])',
      [ids],
    );
    return new Map(rows.map(({ id, properties }) => [id, properties]));
  }
}
