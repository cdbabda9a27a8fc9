import type { Census, EngineScan, Reading } from '#lib/scan';
import { maskOf } from './masks.js';
import {
  FILE_COLUMNS,
  isWeirTable,
  REGISTERING_PROCEDURES,
  SYSTEM_CATALOG,
  SYSTEM_SCHEMAS,
} from './names.js';

export type Rules = Readonly<Record<string, readonly object[]>>;

/**
 * The document of Trino's file-based access control. The first rule that matches counts.
 * Trino allows everything of a kind that is left out, so every kind is here.
 */
export function rulesOf({ users, readings }: Census, catalogs: readonly string[], engine: string): Rules {
  const anyone = usersPattern(users);
  const registrar = { user: usersPattern([engine]), catalog: pattern(catalogs) };
  return {
    catalogs: [
      { ...registrar, allow: 'all' },
      { user: anyone, catalog: pattern([...catalogs, SYSTEM_CATALOG]), allow: 'read-only' },
      { allow: 'none' },
    ],
    schemas: [{ ...registrar, owner: true }],
    tables: [
      { user: anyone, catalog: SYSTEM_CATALOG, schema: pattern(SYSTEM_SCHEMAS), privileges: ['SELECT'] },
      ...tableRules(readings),
      { ...registrar, privileges: ['OWNERSHIP'] },
    ],
    procedures: [
      { ...registrar, schema: 'system', procedure: pattern(REGISTERING_PROCEDURES), privileges: ['EXECUTE'] },
    ],
    queries: [{ user: anyone, allow: ['execute'] }],
    functions: [],
    impersonation: [],
    authorization: [],
    system_information: [],
    system_session_properties: [],
    catalog_session_properties: [],
  };
}

/** Users who see the same of a table share a rule. */
function tableRules(readings: readonly Reading[]): object[] {
  const shared = new Map<string, { rule: object; users: string[] }>();
  for (const { table: name, user, scan } of readings.filter(({ table }) => isWeirTable(table))) {
    const [catalog, schema, table] = name.map((part) => pattern([part]));
    const rule = { catalog, schema, table, privileges: ['SELECT'], ...(scan && restrictionsOf(scan)) };
    const key = JSON.stringify(rule);
    if (!shared.get(key)?.users.push(user)) shared.set(key, { rule, users: [user] });
  }
  return [...shared.values()].map(({ rule, users }) => ({ user: usersPattern(users), ...rule }));
}

function restrictionsOf(scan: EngineScan): object {
  const columns = scan.columns('trino').flatMap((column): object[] => {
    const name = column.name.toLowerCase();
    // Trino checks the user's access to the columns that a filter or a mask reads.
    if (column.hidden && !column.readByPolicy) return [{ name, allow: false }];
    const mask = maskOf(column);
    return mask ? [{ name, mask }] : [];
  });
  const stored = new Set(scan.columns('trino').map(({ name }) => name.toLowerCase()));
  const closed = [...new Set([...FILE_COLUMNS, ...scan.formerColumns])]
    .filter((name) => !stored.has(name))
    .map((name) => ({ name, allow: false }));
  return { filter: scan.filter('trino'), columns: [...columns, ...closed] };
}

/** A Java regular expression that matches exactly these texts. */
function pattern(texts: readonly string[]): string {
  return texts.map((text) => text.replace(/[\\^$.|?*+()[\]{}]/g, '\\$&')).join('|');
}

function usersPattern(names: readonly string[]): string {
  return `(?i)${pattern(names)}`;
}
