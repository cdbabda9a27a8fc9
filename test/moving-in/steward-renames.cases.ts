import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { anyTraceIn } from '../erasure/traces.fixture.js';
import { appendRows, type TableSpec } from '../support/tables.js';
import type { TestWeir } from '../support/weir.js';

interface Action {
  add?: { path: string };
  metaData?: { schemaString: string };
}

/** Commits as an engine does that overwrites a table and its schema. Under column mapping the column is a new one. */
export async function overwrite(
  path: string,
  renames: Record<string, string>,
  rows: NonNullable<TableSpec['rows']>,
) {
  const log = join(path, '_delta_log');
  const commits = readdirSync(log)
    .filter((name) => /^\d+\.json$/.test(name))
    .sort();
  const actions = commits.flatMap((name) =>
    readFileSync(join(log, name), 'utf8')
      .trim()
      .split('\n')
      .map((line): Action => JSON.parse(line)),
  );
  const metaData = actions.findLast((action) => action.metaData)!.metaData!;
  const schemaString = JSON.stringify(
    JSON.parse(metaData.schemaString, (_, field) => {
      if (typeof field?.name !== 'string' || !renames[field.name]) return field;
      const id = field.metadata['delta.columnMapping.id'];
      const mapping = {
        'delta.columnMapping.id': id + 100,
        'delta.columnMapping.physicalName': `col-${randomUUID()}`,
      };
      return { ...field, name: renames[field.name], metadata: id ? mapping : {} };
    }),
  );
  const removes = actions.flatMap(({ add }) =>
    add ? { remove: { path: add.path, dataChange: true, deletionTimestamp: Date.now() } } : [],
  );
  const lines = [{ metaData: { ...metaData, schemaString } }, ...removes].map((each) => JSON.stringify(each));
  writeFileSync(join(log, `${String(commits.length).padStart(20, '0')}.json`), lines.join('\n'));
  await appendRows(path, rows);
}

export function renameCases(server: () => TestWeir): void {
  const ROWS = [
    ['a@one.org', 'EU'],
    ['b@two.org', 'US'],
  ];

  async function people(c: string, more: Partial<TableSpec> = {}) {
    const weir = server();
    const path = await weir.createTable(`${c}.s.t`, {
      columns: { email: 'string', region: 'string' },
      rows: ROWS,
      ...more,
    });
    await weir.sql(`CREATE USER ${c}_ana; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG ${c} TO ${c}_ana`);
    return { weir, path, ana: await weir.as(`${c}_ana`) };
  }
  const statementIn = ({ message }: Error): string =>
    /ALTER TABLE \S+ REBIND COLUMN \w+ TO \w+/.exec(message)![0];

  test.each([
    ['own', "CREATE COLUMN MASK m ON own.s.t COLUMN email AS (concat('x', right(email, 3))) EXCEPT admins"],
    ['tagged', "CREATE COLUMN MASK m ON CATALOG tagged AS ('xorg') WITH TAGS (contact) EXCEPT admins"],
  ])("the error's statement mends a mask, for old versions and copies too: %s", async (c, mask) => {
    const { weir, path, ana } = await people(c);
    await weir.sql(`
      ALTER TABLE ${c}.s.t ALTER COLUMN email SET TAGS ('contact'); ${mask};
      CREATE TABLE ${c}.s.before AS SELECT email AS v FROM ${c}.s.t`);
    let old = 'email';
    for (const name of ['mail', 'address']) {
      await overwrite(path, { [old]: name }, ROWS);
      const statement = statementIn(await ana.refusal(`SELECT * FROM ${c}.s.t`));
      expect(statement).toBe(`ALTER TABLE ${c}.s.t REBIND COLUMN ${old} TO ${name}`);
      expect(JSON.stringify(await weir.rows(`SHOW FINDINGS ON CATALOG ${c}`))).toContain(statement);
      expect((await weir.sql(statement)).warnings ?? []).toEqual([]);
      expect(await ana.rows(`SELECT DISTINCT ${name} AS v FROM ${c}.s.t`)).toEqual([{ v: 'xorg' }]);
      old = name;
    }
    await weir.sql(`CREATE TABLE ${c}.s.after AS SELECT address AS v FROM ${c}.s.t`);
    for (const from of ['email AS v FROM @.t VERSION AS OF 1', 'v FROM @.before', 'v FROM @.after'])
      expect(await ana.rows(`SELECT DISTINCT ${from.replace('@', `${c}.s`)}`)).toEqual([{ v: 'xorg' }]);
    expect(await weir.rows(`SHOW FINDINGS ON CATALOG ${c}`)).toEqual([]);
    expect(await weir.rows(`SHOW ACCESS TO TABLE ${c}.s.t`)).toContainEqual(
      expect.objectContaining({ principal: `${c}_ana`, masks: { address: expect.any(String) } }),
    );

    expect(await weir.rows(`ERASE 'a@one.org' BY TAG contact IN TABLE ${c}.s.t`)).toContainEqual(
      expect.objectContaining({ table: `${c}.s.t`, outcome: 'ERASED' }),
    );
    expect(await anyTraceIn(path, 'a@one.org')).toEqual([]);
    await weir.sql(`ALTER TABLE ${c}.s.t ALTER COLUMN address UNSET TAGS ('contact')`);
    expect(await weir.rows(`SHOW TAGS ON TABLE ${c}.s.t`)).toEqual([]);
  });

  test.each([
    ['bound', "bound.s.t AS (region = 'EU')"],
    ['named', "CATALOG named AS (t.region = 'EU')"],
    ['found', "CATALOG found AS (column_tagged('place') = 'EU')"],
  ])('a filter reads the new column, also after the table is registered again: %s', async (c, filter) => {
    const { weir, path, ana } = await people(c);
    await weir.sql(
      `ALTER TABLE ${c}.s.t ALTER COLUMN region SET TAGS ('place'); CREATE ROW FILTER f ON ${filter}`,
    );
    await overwrite(path, { region: 'area' }, ROWS);
    await weir.sql(statementIn(await ana.refusal(`SELECT * FROM ${c}.s.t`)));
    await weir.sql(`DROP TABLE ${c}.s.t; CREATE TABLE ${c}.s.t USING DELTA LOCATION '${path}'`);
    for (const version of ['', 'VERSION AS OF 1'])
      expect(await ana.rows(`SELECT email FROM ${c}.s.t ${version}`)).toEqual([{ email: 'a@one.org' }]);
  });

  test('under column mapping, old versions keep the mask of a column that was dropped and added', async () => {
    const properties = { 'delta.columnMapping.mode': 'name' };
    const { weir, path, ana } = await people('mapped', { properties });
    await weir.sql('CREATE COLUMN MASK m ON mapped.s.t COLUMN email USING NULL');
    await overwrite(path, { email: 'mail' }, ROWS);
    await weir.graphql(
      'mutation { rebindColumn(table: "mapped.s.t", column: "email", to: "mail") { warnings } }',
    );
    for (const version of ['', 'VERSION AS OF 1'])
      expect(JSON.stringify(await ana.rows(`SELECT * FROM mapped.s.t ${version}`))).toMatch(/^[^@]*US[^@]*$/);
  });

  test('nested fields go along, and a hidden name stays out of the error', async () => {
    const fields = [{ name: 'phone', type: { kind: 'string' }, nullable: true }] as const;
    const rows = [[['555-0100'], 'EU']];
    const columns = {
      person: { kind: 'struct', fields: [...fields, { ...fields[0], name: 'city' }] },
      region: 'string',
    } as const;
    const { weir, path, ana } = await people('nest', { columns, rows });
    await weir.sql('CREATE COLUMN MASK m ON nest.s.t COLUMN person.phone USING HIDE');
    await overwrite(path, { person: 'who' }, rows);
    const { message } = await ana.refusal('SELECT * FROM nest.s.t');
    expect(message).toContain('REBIND COLUMN <old name> TO <new name>');
    expect(message).not.toContain('phone');
    await weir.sql('ALTER TABLE nest.s.t REBIND COLUMN person TO who');
    expect(await ana.rows('SELECT who FROM nest.s.t')).toEqual([{ who: { city: null } }]);
  });

  test("an owner cannot make another's filter read a lost column in old versions", async () => {
    const { weir, path, ana } = await people('past');
    await overwrite(path, { email: 'home' }, [['US', 'US']]);
    await weir.sql(
      "CREATE ROW FILTER f ON CATALOG past AS (home = 'EU'); ALTER TABLE past.s.t OWNER TO past_ana",
    );
    const { message } = await ana.refusal('ALTER TABLE past.s.t REBIND COLUMN email TO home');
    expect(message).toContain('row filter f on catalog past, which needs MANAGE');
  });

  test("an owner cannot point another's policy at a column, and wrong names change nothing", async () => {
    const { weir, path, ana } = await people('guard');
    await weir.sql(`
      ALTER TABLE guard.s.t ALTER COLUMN email SET TAGS ('level' = 'high');
      ALTER TABLE guard.s.t ALTER COLUMN region SET TAGS ('level' = 'low');
      CREATE COLUMN MASK m ON CATALOG guard USING NULL WITH TAGS (level = 'high')`);
    await overwrite(path, { email: 'mail' }, ROWS);
    const rebind = (names: string) => `ALTER TABLE guard.s.t REBIND COLUMN ${names}`;
    expect((await ana.refusal(rebind('email TO mail'))).message).toContain('lacks MANAGE');
    await weir.sql('ALTER TABLE guard.s.t OWNER TO guard_ana');
    expect((await ana.refusal(rebind('email TO region'))).message).toContain('needs MANAGE where it was set');
    const wrong = {
      'emial TO mail': 'Did you mean email',
      'email TO maill': 'Did you mean mail',
      'region TO mail': 'still has the column',
      'email TO region': 'has one value on email and another on region',
    };
    for (const [names, why] of Object.entries(wrong))
      expect((await weir.refusal(rebind(names))).message).toContain(why);
    await ana.refusal('SELECT * FROM guard.s.t');
    await weir.sql(`${rebind('email TO mail')}; ${rebind('email TO mail')}`);
    expect((await weir.refusal(rebind('email TO region'))).message).toContain('already been rebound to mail');
  });

  test.each([
    ['setm', 'ALTER TABLE setm.s.t ALTER COLUMN email SET MASK setm.s.f USING COLUMNS (region)'],
    [
      'abac',
      `CREATE POLICY p ON CATALOG abac COLUMN MASK abac.s.f TO \`account users\` FOR TABLES
       MATCH COLUMNS hasTag('mail') AS m, hasTag('zone') AS z ON COLUMN m USING COLUMNS (z)`,
    ],
  ])('a mask follows its column and its other input, in a shallow clone too: %s', async (c, mask) => {
    const { weir, path, ana } = await people(c);
    await weir.sql(`
      CREATE TABLE ${c}.s.clone SHALLOW CLONE ${c}.s.t;
      ALTER TABLE ${c}.s.t ALTER COLUMN email SET TAGS ('mail'); ALTER TABLE ${c}.s.t ALTER COLUMN region SET TAGS ('zone');
      CREATE FUNCTION ${c}.s.f(v STRING, r STRING) RETURN CASE WHEN r = 'EU' THEN v ELSE 'x' END; ${mask}`);
    await overwrite(path, { email: 'mail', region: 'area' }, ROWS);
    await weir.sql(`ALTER TABLE ${c}.s.t REBIND COLUMN email TO mail`);
    expect(await ana.rows(`SELECT * FROM ${c}.s.t`).then(JSON.stringify, String)).not.toContain('b@two.org');
    await weir.sql(`ALTER TABLE ${c}.s.t REBIND COLUMN region TO area`);
    for (const from of [
      'mail AS v FROM @.t',
      'email AS v FROM @.t VERSION AS OF 1',
      'email AS v FROM @.clone',
    ])
      expect(await ana.rows(`SELECT ${from.replace('@', `${c}.s`)} ORDER BY v`)).toEqual([
        { v: 'a@one.org' },
        { v: 'x' },
      ]);
  });

  test.each([
    [
      'byname',
      "CREATE COLUMN MASK m ON CATALOG byname AS (if(t.region = 'EU', t.email, 'x')) WITH TAGS (mail)",
    ],
    [
      'bytag',
      "CREATE COLUMN MASK m ON CATALOG bytag AS (if(column_tagged('zone') = 'EU', email, 'x')) WITH TAGS (mail)",
    ],
  ])("an owner cannot choose the other input of another's mask: %s", async (c, mask) => {
    const { weir, path, ana } = await people(c);
    await weir.sql(`
      ALTER TABLE ${c}.s.t ALTER COLUMN email SET TAGS ('mail'); ALTER TABLE ${c}.s.t ALTER COLUMN region SET TAGS ('zone');
      ${mask}; ALTER TABLE ${c}.s.t OWNER TO ${c}_ana`);
    await overwrite(path, { region: 'area' }, [['b@two.org', 'EU']]);
    const { message } = await ana.refusal(`ALTER TABLE ${c}.s.t REBIND COLUMN region TO area`);
    expect(message).toContain('needs MANAGE');
  });

  test('primary and foreign keys go along', async () => {
    const { weir, path } = await people('keyed');
    await weir.sql(`
      ALTER TABLE keyed.s.t ALTER COLUMN email SET NOT NULL; ALTER TABLE keyed.s.t ADD CONSTRAINT pk PRIMARY KEY (email);
      CREATE TABLE keyed.s.child (who STRING, CONSTRAINT fk FOREIGN KEY (who) REFERENCES keyed.s.t)`);
    await overwrite(path, { email: 'mail' }, ROWS);
    await weir.sql('ALTER TABLE keyed.s.t REBIND COLUMN email TO mail');
    const shown = async (table: string) =>
      JSON.stringify(await weir.rows(`SHOW CREATE TABLE keyed.s.${table}`));
    expect(await shown('t')).toMatch(/PRIMARY KEY \(`?mail/);
    expect(await shown('child')).toMatch(/REFERENCES \S+ \(`?mail/);
  });
}
