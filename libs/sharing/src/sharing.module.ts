import { Module, type DynamicModule } from '@nestjs/common';
import { FileLinks } from './reading/file-links.js';
import { Offers } from './reading/offers.js';
import { ShareBrowser } from './reading/share-browser.js';
import { ShareReader } from './reading/share-reader.js';
import { Tickets } from './reading/tickets.js';
import { Profiles } from './recipients/profiles.js';
import { ShareStore } from './shares/share-store.js';
import { Shares } from './shares/shares.js';
import { SHARING_OPTIONS, type SharingOptions } from './sharing-options.js';

const FOR_DOORS = [Profiles, ShareBrowser, ShareReader, Shares];
const INTERNAL = [FileLinks, Offers, ShareStore, Tickets];

@Module({})
export class SharingModule {
  static forRoot(options: SharingOptions): DynamicModule {
    return {
      module: SharingModule,
      global: true,
      providers: [{ provide: SHARING_OPTIONS, useValue: options }, ...FOR_DOORS, ...INTERNAL],
      exports: FOR_DOORS,
    };
  }
}
