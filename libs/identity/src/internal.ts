// For other libraries. No door may import these: they check no access, or leave the check to their user.
export { KeySecrets } from './access-keys/key-secrets.js';
export { Operator } from './operating/operator.js';
export { Directory } from './principals/directory.js';
export { PrincipalEntity } from './principals/principal.entity.js';
export { PrincipalGuards } from './principals/principal-guards.js';
