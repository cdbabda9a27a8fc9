import {
  Global,
  Module,
  type DynamicModule,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import { Backups } from './backup/backups.js';
import { Jobs } from './jobs/jobs.js';
import { Keyring } from './keyring/keyring.js';
import { openStore, type Store, type StoreOptions } from './open-store.js';
import { Database } from './transactions/database.js';

const STORE = Symbol('Store');

@Global()
@Module({})
export class StoreModule implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  constructor(
    private readonly database: Database,
    private readonly jobs: Jobs,
  ) {}

  static forRoot(options: StoreOptions): DynamicModule {
    return {
      module: StoreModule,
      providers: [
        { provide: STORE, useFactory: () => openStore(options) },
        { provide: Database, inject: [STORE], useFactory: (store: Store) => store.database },
        { provide: Keyring, inject: [STORE], useFactory: (store: Store) => store.keyring },
        { provide: Jobs, inject: [STORE], useFactory: (store: Store) => store.jobs },
        { provide: Backups, inject: [STORE], useFactory: (store: Store) => store.backups },
      ],
      exports: [Backups, Database, Jobs, Keyring],
    };
  }

  onApplicationBootstrap(): Promise<void> {
    return this.jobs.start();
  }

  /** Jobs stop while the services that they use still run. */
  onModuleDestroy(): Promise<void> {
    return this.jobs.stop();
  }

  /** Nest's last hook: requests have drained, and other modules have stopped their work. */
  onApplicationShutdown(): Promise<void> {
    return this.database.close();
  }
}
