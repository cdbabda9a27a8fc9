import { Module } from '@nestjs/common';
import { OpaAnswers } from './opa-answers.js';
import { TrinoController } from './trino.controller.js';

@Module({ controllers: [TrinoController], providers: [OpaAnswers] })
export class TrinoModule {}
