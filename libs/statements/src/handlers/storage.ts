import { Injectable } from '@nestjs/common';
import { ExternalLocations, StorageCredentials, Volumes } from '#lib/catalog';
import type { Statement } from '#lib/sql';
import type { Request } from '../handler.js';

@Injectable()
export class StorageStatements {
  constructor(
    private readonly volumes: Volumes,
    private readonly credentials: StorageCredentials,
    private readonly locations: ExternalLocations,
  ) {}

  createVolume(statement: Statement<'createVolume'>, { caller, session }: Request): Promise<void> {
    return this.volumes.create(caller, { ...statement, name: session.name('VOLUME', statement.name) });
  }

  createStorageCredential(
    statement: Statement<'createStorageCredential'>,
    { caller }: Request,
  ): Promise<void> {
    return this.credentials.create(caller, statement);
  }

  alterStorageCredential(
    { name, options }: Statement<'alterStorageCredential'>,
    { caller }: Request,
  ): Promise<void> {
    return this.credentials.replace(caller, name, options);
  }

  createExternalLocation(statement: Statement<'createExternalLocation'>, { caller }: Request): Promise<void> {
    return this.locations.create(caller, statement);
  }
}
