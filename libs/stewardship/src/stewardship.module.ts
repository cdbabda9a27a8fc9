import { Global, Module } from '@nestjs/common';
import { AccessRequests } from './requests/access-requests.js';
import { RequestStore } from './requests/request-store.js';
import { TagSuggestions } from './suggestions/tag-suggestions.js';

const FOR_DOORS = [AccessRequests, TagSuggestions];

@Global()
@Module({ providers: [...FOR_DOORS, RequestStore], exports: FOR_DOORS })
export class StewardshipModule {}
