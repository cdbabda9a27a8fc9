import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { callerOf } from '../../../http/authentication.js';
import { MOUNTS } from '../protocol/mounts.js';
import { targetNamed } from '../protocol/requests.js';
import { JSON_TEXT, TableReplies } from './table-replies.js';

/**
 * `GET tables/:name`, which engines send for every query. It is a plain Fastify route, since a controller costs
 * more than the lookup itself. The server's hooks and error filter apply to it as to any other.
 */
@Injectable()
export class TableLookupRoute {
  constructor({ httpAdapter }: HttpAdapterHost, replies: TableReplies) {
    const fastify = httpAdapter.getInstance<FastifyInstance>();
    for (const { prefix, destination } of MOUNTS) {
      fastify.get<{ Params: { name: string } }>(`${prefix}/tables/:name`, (request, reply) => {
        const { name } = targetNamed('TABLE', request.params.name);
        reply.type(JSON_TEXT);
        return replies.jsonOf(callerOf(request), destination, name);
      });
    }
  }
}
