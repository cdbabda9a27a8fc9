import { Module } from '@nestjs/common';
import { S3Door } from './s3-door.js';

@Module({ providers: [S3Door] })
export class GatewayModule {}
