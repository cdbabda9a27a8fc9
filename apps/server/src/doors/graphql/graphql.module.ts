import {
  ApolloServerPluginCacheControlDisabled,
  ApolloServerPluginSchemaReportingDisabled,
  ApolloServerPluginUsageReportingDisabled,
} from '@apollo/server/plugin/disabled';
import { ApolloDriver, type ApolloDriverConfig } from '@nestjs/apollo';
import { Module } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { GraphQLModule, GraphQLSchemaHost } from '@nestjs/graphql';
import type { FastifyInstance, FastifyRequest, preHandlerHookHandler } from 'fastify';
import { z } from 'zod';
import { AccessModule } from '#lib/access';
import { CatalogModule } from '#lib/catalog';
import { ErasureModule } from '#lib/erasure';
import { GovernedReadModule } from '#lib/governed-read';
import { GovernedWriteModule } from '#lib/governed-write';
import { IdentityModule } from '#lib/identity';
import { LineageModule } from '#lib/lineage';
import { PolicyApplyModule } from '#lib/policy-apply';
import { RetentionModule } from '#lib/retention';
import { SharingModule } from '#lib/sharing';
import { StewardshipModule } from '#lib/stewardship';
import { WeirError } from '#lib/errors';
import { errorsPlugin } from './errors.js';
import { checkLimits } from './limits/check-limits.js';
import { RESOLVERS } from './resolvers.js';

const PATH = '/graphql';

const BODY = z.object({
  query: z.string().min(1),
  variables: z.record(z.string(), z.unknown()).nullish(),
  operationName: z.string().nullish(),
});

@Module({
  imports: [
    AccessModule,
    CatalogModule,
    ErasureModule,
    GovernedReadModule,
    GovernedWriteModule,
    IdentityModule,
    LineageModule,
    PolicyApplyModule,
    RetentionModule,
    SharingModule,
    StewardshipModule,
    GraphQLModule.forRoot<ApolloDriverConfig>({
      driver: ApolloDriver,
      path: PATH,
      autoSchemaFile: true,
      inheritResolversFromInterfaces: true,
      context: (request: FastifyRequest) => ({ request }),
      introspection: true,
      graphiql: false,
      persistedQueries: false,
      includeStacktraceInErrorResponses: false,
      autoTransformHttpErrors: false,
      // Nothing is reported to Apollo's service, whatever APOLLO_* variables are set.
      plugins: [
        errorsPlugin,
        ApolloServerPluginUsageReportingDisabled(),
        ApolloServerPluginSchemaReportingDisabled(),
        ApolloServerPluginCacheControlDisabled(),
      ],
    }),
  ],
  providers: RESOLVERS,
})
export class GraphqlModule {
  constructor({ httpAdapter }: HttpAdapterHost, schemaHost: GraphQLSchemaHost) {
    const checkBody: preHandlerHookHandler = (request, _reply, done) => {
      const { data } = BODY.safeParse(request.method === 'POST' && request.body);
      if (!data)
        throw new WeirError('INVALID_ARGUMENT', 'POST a JSON body like {"query": "…", "variables": {…}}');
      checkLimits(schemaHost.schema, data.query, data.variables ?? {});
      request.body = data;
      done();
    };
    httpAdapter.getInstance<FastifyInstance>().addHook('onRoute', (route) => {
      if (route.url === PATH) route.preHandler = checkBody;
    });
  }
}
