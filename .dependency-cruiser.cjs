// What each library may import, besides libs/errors. Circles are refused everywhere.
const LIBRARIES = {
  errors: [],
  expr: [],
  sql: ['expr'],
  policy: ['expr'],
  storage: [],
  core: ['expr', 'sql', 'storage'],
  query: ['expr', 'sql', 'policy'],
  'policy-files': ['expr', 'sql', 'policy', 'query'],
  store: [],
  audit: ['store'],
  identity: ['policy', 'store', 'audit'],
};
LIBRARIES.catalog = Object.keys(LIBRARIES);
LIBRARIES.access = Object.keys(LIBRARIES).filter((name) => !['storage', 'core'].includes(name));
LIBRARIES['governed-read'] = Object.keys(LIBRARIES);
LIBRARIES['governed-write'] = Object.keys(LIBRARIES);
const CAPABILITIES = ['lineage', 'retention', 'erasure', 'sharing', 'policy-apply', 'stewardship'];
const BELOW_CAPABILITIES = Object.keys(LIBRARIES);
for (const name of CAPABILITIES) LIBRARIES[name] = [...BELOW_CAPABILITIES, ...CAPABILITIES];
LIBRARIES['system-tables'] = [...BELOW_CAPABILITIES, 'lineage'];
LIBRARIES.statements = Object.keys(LIBRARIES);

const TEST_CODE = '\\.(test|fixture)\\.ts$';
const DOORS = { path: '^apps/server/src/doors/', pathNot: TEST_CODE };
const SCHEMA_JSON = '^libs/core/src/schema/schema-json\\.ts$';
const inLibraries = (names) => `^libs/(${names.join('|')})/`;
const inPackages = (names) => `(^|/)node_modules/(${names.join('|')})/`;
const rule = (name, from, to) => ({ name, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...Object.entries(LIBRARIES).map(([name, allowed]) =>
      rule(
        `layer-${name}`,
        { path: inLibraries([name]), pathNot: TEST_CODE },
        { path: '^(libs|apps|migrations)/', pathNot: inLibraries([name, 'errors', ...allowed]) },
      ),
    ),
    rule('library-without-a-layer', { path: '^libs/', pathNot: inLibraries(Object.keys(LIBRARIES)) }, {}),
    rule(
      'only-through-index',
      { path: '^((?:libs|apps)/[^/]+|migrations)/', pathNot: TEST_CODE },
      {
        path: '^(libs|apps)/',
        pathNot: [
          '^$1/',
          '^(libs|apps)/[^/]+/src/(index|internal)\\.ts$',
          SCHEMA_JSON,
          '^apps/server/src/configuration/settings\\.ts$',
        ],
      },
    ),
    rule('door-imports-no-unchecked-service', DOORS, { path: '^libs/[^/]+/src/internal\\.ts$' }),
    rule('door-imports-no-storage', DOORS, {
      path: [inLibraries(['storage']), inPackages(['@duckdb', '@aws-sdk', 'typeorm', 'pg'])],
    }),
    rule('door-imports-only-types-of-core', DOORS, {
      path: inLibraries(['core']),
      pathNot: SCHEMA_JSON,
      dependencyTypesNot: ['type-only'],
    }),
    rule('index-exports-nothing-internal', { path: '/src/index\\.ts$' }, { path: '/src/internal\\.ts$' }),
    rule(
      'no-nest-or-database',
      { path: inLibraries(['errors', 'expr', 'sql', 'policy', 'query', 'policy-files', 'storage', 'core']) },
      { path: inPackages(['@nestjs', 'typeorm', 'pg', '@types/pg', '@electric-sql']) },
    ),
    rule(
      'pure-library-does-no-io',
      {
        path: inLibraries(['errors', 'expr', 'sql', 'policy', 'query', 'policy-files']),
        pathNot: TEST_CODE,
      },
      {
        path: [
          '^(node:)?(fs|net|https?|child_process|worker_threads)(/|$)',
          inPackages(['@duckdb', '@aws-sdk']),
        ],
      },
    ),
    rule('server-imports-no-app', { path: '^apps/server/' }, { path: '^apps/', pathNot: '^apps/server/' }),
    rule(
      'only-serving-loads-the-server',
      { path: '^apps/cli/', pathNot: ['^apps/cli/src/(serve|demo)/', TEST_CODE] },
      { path: '^apps/server/', pathNot: '/settings\\.ts$' },
    ),
    rule(
      'console-only-talks-http',
      { path: '^apps/console/', pathNot: TEST_CODE },
      { path: '^(libs|apps|migrations)/', pathNot: '^apps/console/' },
    ),
    rule('product-imports-no-test-code', { pathNot: TEST_CODE }, { path: [TEST_CODE, '^test/'] }),
    rule(
      'product-imports-no-dev-dependency',
      // The console ships as a bundle.
      { pathNot: [TEST_CODE, '^apps/console/'] },
      { dependencyTypes: ['npm-dev', 'npm-no-pkg'], dependencyTypesNot: ['type-only'], pathNot: '/@types/' },
    ),
    rule('no-circle', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    rule('no-missing-module', {}, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: ['node_modules', '^test/'] },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['source', 'node', 'import', 'require', 'default'],
      mainFields: ['main', 'types'],
    },
  },
};
