import { expect, test } from 'vitest';
import { EXTERNAL_USE_SCHEMA } from './databricks-privileges.js';
import { PRIVILEGES, type GrantedPrivilege } from './privilege.js';
import { privilegesHeldBy, RULES } from './rules.js';

test('facts that share a cached answer hold the same privileges', () => {
  const names: GrantedPrivilege[] = [...PRIVILEGES, 'ALL PRIVILEGES', EXTERNAL_USE_SCHEMA];
  const lists = [[], ...names.flatMap((name) => [[name], [name, name]])];
  for (let flags = 0; flags < 8; flags++) {
    const roles = { admin: (flags & 1) > 0, owner: (flags & 2) > 0, ownsContainer: (flags & 4) > 0 };
    for (const list of lists) {
      for (const facts of [
        { ...roles, granted: list, denied: [] },
        { ...roles, granted: [], denied: list },
        { ...roles, granted: names, denied: list },
      ]) {
        const held = PRIVILEGES.filter((privilege) => RULES.can(privilege, facts));
        expect([...privilegesHeldBy(facts)], JSON.stringify(facts)).toEqual(held);
      }
    }
  }
});
