import { Module, type DynamicModule } from '@nestjs/common';
import { Profiles } from './recipients/profiles.js';
import { ShareStore } from './shares/share-store.js';
import { Shares } from './shares/shares.js';
import { SHARING_OPTIONS, type SharingOptions } from './sharing-options.js';

const FOR_DOORS = [Profiles, Shares];
const INTERNAL = [ShareStore];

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
