import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { ShareReader, SHARING_PATH } from '#lib/sharing';
import { disconnectionOf, Public } from '../../http/authentication.js';
import { requestedRange } from '../../http/byte-range.js';
import { streamReply, writeHead } from '../../http/stream-reply.js';
import { sharingErrorOf } from './errors.js';

@Controller(`${SHARING_PATH}/files`)
export class FileController {
  constructor(private readonly reader: ShareReader) {}

  /** Also answers HEAD. The URL is its own credential. */
  @Public()
  @Get(':id')
  async file(
    @Param('id') id: string,
    @Query('sp') ticket: unknown,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const { request } = reply;
    const file = await this.reader.file(id, String(ticket), {
      requestId: request.id,
      signal: disconnectionOf(reply),
    });
    const range = requestedRange(request.headers.range, file.size);
    if (range === 'malformed' || range === 'unsatisfiable') {
      const message = `The Range header must be like bytes=0-99, and start within the file's ${file.size} bytes.`;
      reply
        .status(range === 'malformed' ? 400 : 416)
        .header('content-range', `bytes */${file.size}`)
        .send(sharingErrorOf({ code: 'INVALID_ARGUMENT', message }));
      return;
    }
    const { start, end } = range ?? { start: 0, end: file.size };
    const status = range ? 206 : 200;
    const headers = {
      'content-type': 'application/octet-stream',
      'content-length': end - start,
      'accept-ranges': 'bytes',
      etag: `"${file.id}"`,
      'last-modified': new Date(file.time).toUTCString(),
      ...(range && { 'content-range': `bytes ${start}-${end - 1}/${file.size}` }),
    };
    if (request.method === 'HEAD') writeHead(reply, status, headers).end();
    else await streamReply(reply, { status, headers, body: file.read({ start, end }) });
  }
}
