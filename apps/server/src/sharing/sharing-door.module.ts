import { Module } from '@nestjs/common';
import { FileController } from './file.controller.js';
import { ListingController } from './listing.controller.js';
import { TableController } from './table.controller.js';

@Module({ controllers: [ListingController, TableController, FileController] })
export class SharingDoorModule {}
