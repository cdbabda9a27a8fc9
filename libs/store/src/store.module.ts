import { Global, Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import { Keyring } from './keyring/keyring.js';
import { openStore, type Store, type StoreOptions } from './open-store.js';
import { Database } from './transactions/database.js';

const STORE = Symbol('Store');

@Global()
@Module({})
export class StoreModule implements OnApplicationShutdown {
  constructor(private readonly database: Database) {}

  static forRoot(options: StoreOptions): DynamicModule {
    return {
      module: StoreModule,
      providers: [
        { provide: STORE, useFactory: () => openStore(options) },
        { provide: Database, inject: [STORE], useFactory: (store: Store) => store.database },
        { provide: Keyring, inject: [STORE], useFactory: (store: Store) => store.keyring },
      ],
      exports: [Database, Keyring],
    };
  }

  /** Nest's last hook: requests have drained, and other modules have stopped their work. */
  onApplicationShutdown(): Promise<void> {
    return this.database.close();
  }
}
