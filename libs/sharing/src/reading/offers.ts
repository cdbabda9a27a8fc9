import { Injectable } from '@nestjs/common';
import { auditObjectOf, type StoredAccess, tableNamed } from '#lib/catalog';
import { Authorizer, SecurableStore } from '#lib/catalog/internal';
import { WeirError } from '#lib/errors';
import type { Servable } from '#lib/governed-read';
import { FileServer } from '#lib/governed-read/internal';
import type { Securable, Subject } from '#lib/policy';
import { formatName } from '#lib/sql';
import { ShareStore } from '../shares/share-store.js';
import { isSharable } from '../shares/shared-name.js';

export interface SharedName {
  readonly share: string;
  readonly schema: string;
  readonly table: string;
}

export type OfferedTable = Servable & {
  /** Whether old versions and changes may be read. */
  readonly history: boolean;
};

/** A table or a view that a name has been found to stand for. */
export interface Offer {
  readonly securable: Securable;
  admit(): Promise<OfferedTable>;
}

export const isRecipient = ({ kind }: Subject): boolean => kind === 'RECIPIENT';

/** The one answer both for what is not there and for what is `hidden` from the caller. */
export function notShared(kind: 'share' | 'schema' | 'table', name: string[], hidden?: Securable): WeirError {
  return new WeirError(
    'NOT_FOUND',
    `The ${kind} ${formatName(name)} does not exist, or you may not read it`,
    {
      refusal: hidden && {
        reason: `No privilege opens ${hidden.fullName} to Delta Sharing`,
        object: auditObjectOf(hidden),
      },
    },
  );
}

/** What a name means: to a recipient a share, and to anyone else a catalog. It runs inside the Gatekeeper's read. */
@Injectable()
export class Offers {
  constructor(
    private readonly authorizer: Authorizer,
    private readonly securables: SecurableStore,
    private readonly store: ShareStore,
    private readonly files: FileServer,
  ) {}

  async share(subject: Subject, name: string): Promise<StoredAccess> {
    const [kind, privilege] = isRecipient(subject)
      ? (['SHARE', 'SELECT'] as const)
      : (['CATALOG', 'USE CATALOG'] as const);
    const securable = isSharable(name) ? await this.securables.byName({ kind, name: [name] }) : undefined;
    const access = securable && (await this.authorizer.accessTo(subject, securable));
    if (!access?.can(privilege)) throw notShared('share', [name], securable);
    return access;
  }

  async table(subject: Subject, { share: shareName, schema, table }: SharedName): Promise<Offer> {
    const share = await this.share(subject, shareName);
    const name = [shareName, schema, table];
    if (!name.every(isSharable)) throw notShared('table', name);
    if (!isRecipient(subject)) {
      const access = await this.authorizer.see(subject, tableNamed(name), { orView: true });
      const history = access.securable.kind === 'TABLE';
      return {
        securable: access.securable,
        admit: async () => ({ ...(await this.files.admit(access)), history }),
      };
    }
    const entry = await this.store.byName(share.securable.id, schema, table);
    const securable = entry && (await this.securables.byId(entry.tableId));
    if (!entry || !securable) throw notShared('table', name);
    const { history } = entry;
    return {
      securable,
      admit: async () => ({ ...(await this.files.admitThrough(share, securable)), history }),
    };
  }
}
