import { BucketListing } from './bucket-listing.js';
import { BucketObjects } from './bucket-objects.js';
import { BucketTables } from './bucket-tables.js';
import { GatewayVending } from './gateway-vending.js';
import { ReadRecords } from './read-records.js';
import { TablePreparer } from './table-preparer.js';
import { VirtualLogs } from './virtual-logs.js';

export const GATEWAY = [BucketListing, BucketObjects, TablePreparer];
export const GATEWAY_PARTS = [BucketTables, GatewayVending, ReadRecords, VirtualLogs];
