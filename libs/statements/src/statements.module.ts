import { Global, Module } from '@nestjs/common';
import { HANDLER_CLASSES, type AllHandlers } from './handlers/index.js';
import { StatementRunner } from './statement-runner.js';

@Global()
@Module({
  providers: [
    ...HANDLER_CLASSES,
    {
      provide: StatementRunner,
      inject: [...HANDLER_CLASSES],
      useFactory: (...handlers: Partial<AllHandlers>[]) => new StatementRunner(handlers),
    },
  ],
  exports: [StatementRunner],
})
export class StatementsModule {}
