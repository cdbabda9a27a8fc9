import { Module } from '@nestjs/common';
import { AuditModule } from '#lib/audit';
import { CatalogModule } from '#lib/catalog';
import { GovernedReadModule } from '#lib/governed-read';
import { IdentityModule } from '#lib/identity';
import { SETTINGS, StoreModule } from '#lib/store';
import { FileLinks } from './reading/file-links.js';
import { Offers } from './reading/offers.js';
import { ShareBrowser } from './reading/share-browser.js';
import { ShareReader } from './reading/share-reader.js';
import { Tickets } from './reading/tickets.js';
import { Profiles } from './recipients/profiles.js';
import { ShareRights } from './shares/share-rights.js';
import { ShareStore } from './shares/share-store.js';
import { Shares } from './shares/shares.js';
import { SHARING_OPTIONS } from './sharing-options.js';

const FOR_DOORS = [Profiles, ShareBrowser, ShareReader, Shares];
const INTERNAL = [FileLinks, Offers, ShareRights, ShareStore, Tickets];

@Module({
  imports: [AuditModule, CatalogModule, GovernedReadModule, IdentityModule, StoreModule],
  providers: [{ provide: SHARING_OPTIONS, useExisting: SETTINGS }, ...FOR_DOORS, ...INTERNAL],
  exports: FOR_DOORS,
})
export class SharingModule {}
