import { Module } from '@nestjs/common';
import { SETTINGS } from '#lib/store';
import type { ServerOptions } from '../configuration/server-options.js';
import { RateLimit } from './rate-limit.js';

@Module({
  providers: [
    {
      provide: RateLimit,
      inject: [SETTINGS],
      useFactory: ({ requestsPerMinute }: ServerOptions) => new RateLimit(requestsPerMinute),
    },
  ],
  exports: [RateLimit],
})
export class RateLimitModule {}
