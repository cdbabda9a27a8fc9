export { AccessRequests } from './requests/access-requests.js';
export type { AccessRequest, RequestState } from './requests/request-store.js';
export { StewardshipModule } from './stewardship.module.js';
export { TagSuggestions, type TagSuggestion } from './suggestions/tag-suggestions.js';
