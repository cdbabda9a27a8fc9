import { Body, Controller, Post, Req, Res } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Caller } from '#lib/audit';
import { WeirError } from '#lib/errors';
import { CurrentCaller } from '../../http/authentication.js';
import { writeHead } from '../../http/stream-reply.js';
import { reportError } from '../../http/reported-error.js';
import { CliService } from './cli-service.js';
import { errorStatus } from './errors.js';
import type { CallContext } from './operation-calls.js';
import { THRIFT_MEDIA_TYPE, WAREHOUSE_PATH } from './protocol.js';
import { type Method, METHODS, PROTOCOL, type Request } from './thrift/cli-types.js';
import type { Codec } from './thrift/codecs.js';
import { Call } from './thrift/message.js';

/** What clients require of a response even when its status is an error. */
const REQUIRED_FIELDS = { serverProtocolVersion: PROTOCOL.hive10, infoValue: { stringValue: '' } };

@Controller(WAREHOUSE_PATH)
export class WarehouseController {
  constructor(private readonly service: CliService) {}

  @Post()
  async call(
    @CurrentCaller() caller: Caller,
    @Body() body: unknown,
    @Req() request: FastifyRequest,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    if (!Buffer.isBuffer(body))
      throw new WeirError('INVALID_ARGUMENT', `Send a Thrift call, with Content-Type: ${THRIFT_MEDIA_TYPE}`);
    const call = new Call(body);
    const context: CallContext = {
      caller,
      statusOf: (error) => errorStatus(error, reportError(error, request)),
    };
    const answer = Object.hasOwn(METHODS, call.method)
      ? await this.answer(call, call.method as Method, context)
      : call.unknownMethod();
    send(reply, answer);
  }

  private async answer<M extends Method>(
    call: Call,
    method: M,
    context: CallContext,
  ): Promise<readonly Uint8Array[]> {
    const [requestCodec, responseCodec]: readonly [Codec<unknown>, Codec<unknown>] = METHODS[method];
    const argument = call.argument(requestCodec) as Request<M>;
    try {
      return call.reply(responseCodec, await this.service.handlers[method](context, argument));
    } catch (error) {
      return call.reply(responseCodec, { ...REQUIRED_FIELDS, status: context.statusOf(error) });
    }
  }
}

/** In one write, without joining the parts. A stream would wait between them for turns that reading ahead takes. */
function send(reply: FastifyReply, parts: readonly Uint8Array[]): void {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const raw = writeHead(reply, 200, { 'content-type': THRIFT_MEDIA_TYPE, 'content-length': length });
  raw.cork();
  for (const part of parts) raw.write(part);
  raw.end();
}
