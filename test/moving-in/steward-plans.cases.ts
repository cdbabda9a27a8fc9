import { expect, test } from 'vitest';
import { planFiles, readSnapshot, World } from '#lib/policy-files';
import { PolicyFolders } from '#lib/policy-apply';
import type { TestWeir } from '../support/weir.js';

export function droppedInPlanCases(server: () => TestWeir): void {
  const MASKED = '{masks: {m: {column: email, using: REDACT}}}';

  async function estate(c: string) {
    const weir = server();
    for (const name of ['s.kept', 's.gone', 'old.t'])
      await weir.createTable(`${c}.${name}`, { columns: { email: 'string' }, rows: [['a@b.org']] });
    await weir.sql(`CREATE USER ${c}_ana; CREATE VIEW ${c}.s.v AS SELECT * FROM ${c}.s.kept`);
    const folder = (text: string, manages = c) => ({
      files: [{ path: 'weir.yaml', text: `version: 1\nname: ${c}\nmanages: ${manages}\n${text}` }],
    });
    const [folders, admin] = [weir.service(PolicyFolders), await weir.caller()];
    const problems = async (text: string, caller = admin, manages = c) =>
      (await folders.plan(caller, { ...folder(text, manages), allowEmpty: true })).problems.map(
        ({ severity, message }) => `${severity} ${message}`,
      );
    return { weir, folder, folders, admin, problems };
  }

  test('is a warning wherever it is named, online and offline, and the rest is applied', async () => {
    const { weir, folder, folders, admin } = await estate('drops');
    const text = (more = '') => `
schemas: {drops.old: {grants: {drops_ana: [USE SCHEMA]}}}
tables: {drops.s.gone: ${MASKED}, drops.old.t: ${MASKED}, drops.s.kept: ${more || '{}'}}
views: {drops.s.v: {grants: {drops_ana: [SELECT]}}}
shares: {drops: {tables: [drops.s.gone, drops.s.v]}}
tests: {drops.s.gone: {drops_ana: denied}}`;
    await folders.apply(admin, folder(text()));
    await weir.sql('DROP TABLE drops.s.gone; DROP VIEW drops.s.v; DROP SCHEMA drops.old CASCADE');

    const next = folder(text(MASKED));
    const plan = await folders.plan(admin, next);
    expect(plan).toMatchObject({ valid: true, changes: [{ action: 'ADD' }] });
    expect(
      plan.problems.map(({ severity, message }) => `${severity} ${message.split(' was dropped')[0]}`),
    ).toEqual(
      [
        'schema drops.old',
        'table drops.s.gone',
        'table drops.old.t',
        'view drops.s.v',
        'table drops.s.gone',
        'view drops.s.v',
      ].map((label) => `WARNING The ${label}`),
    );
    const world = new World(readSnapshot(await folders.snapshot(admin), 'snapshot').state);
    expect((await planFiles(next.files, { world }, () => [])).plan.problems).toEqual(plan.problems);
    expect(await folders.test(admin, next)).toMatchObject({ valid: true, results: [] });

    await folders.apply(admin, { ...next, fingerprint: plan.fingerprint! });
    expect(await weir.rows('SELECT email FROM drops.s.kept')).toEqual([{ email: '[REDACTED]' }]);
    await weir.sql("CREATE TABLE drops.s.gone AS SELECT 'a@b.org' AS email");
    expect((await folders.plan(admin, next)).changes).toContainEqual(
      expect.objectContaining({ action: 'ADD', after: expect.stringMatching(/mask m .*drops.s.gone/) }),
    );
  });

  test('stays an error for a misspelt, renamed or replaced name, and for an outsider', async () => {
    const { weir, problems } = await estate('typos');
    const naming = (name: string) => `tables: {typos.${name}: ${MASKED}}`;
    const missing = [expect.stringMatching(/^ERROR .* does not exist/)];
    expect(await problems(naming('s.gome'))).toEqual(missing);

    await weir.sql(`
      DROP TABLE typos.s.gone; CREATE TABLE typos.s.gone AS SELECT 'x' AS email;
      ALTER TABLE typos.s.gone RENAME TO moved`);
    expect(await problems(naming('s.gone'))).toEqual(missing);

    await weir.sql(
      'DROP TABLE typos.old.t; GRANT USE CATALOG ON CATALOG typos TO typos_ana; GRANT MANAGE ON SCHEMA typos.s TO typos_ana',
    );
    expect(await problems(naming('old.t'))).toEqual([expect.stringMatching(/^WARNING .* was dropped/)]);
    expect(await problems(naming('old.t'), await weir.caller('typos_ana'), 'typos.s')).toEqual(missing);
    await weir.sql('CREATE VIEW typos.old.t AS SELECT * FROM typos.s.kept');
    expect(await problems(naming('old.t'))).toEqual(missing);
  });
}
