import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Controller, Get, Inject, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Caller } from '#lib/audit';
import { Operator } from '#lib/identity';
import { SERVER_OPTIONS, type ServerOptions } from '../configuration/server-options.js';
import { CurrentCaller } from '../http/authentication.js';
import { streamReply } from '../http/stream-reply.js';

@Controller('api/backup')
export class BackupController {
  constructor(
    @Inject(SERVER_OPTIONS) private readonly options: ServerOptions,
    private readonly operator: Operator,
  ) {}

  /** Through a file, so that a slow client holds no transaction open. */
  @Get()
  async download(@CurrentCaller() caller: Caller, @Res() reply: FastifyReply): Promise<void> {
    await mkdir(this.options.dataDirectory, { recursive: true, mode: 0o700 });
    const path = join(this.options.dataDirectory, `backup-${randomUUID()}.tmp`);
    const file = await open(path, 'wx+', 0o600);
    try {
      // Without a name, it cannot outlive the process.
      await rm(path);
      await this.operator.backUp(caller, () => createWriteStream('', { fd: file.fd, autoClose: false }));
      await streamReply(reply, {
        headers: { 'content-type': 'application/gzip', 'content-length': (await file.stat()).size },
        body: file.createReadStream({ start: 0, autoClose: false }),
      });
    } finally {
      await file.close();
    }
  }
}
