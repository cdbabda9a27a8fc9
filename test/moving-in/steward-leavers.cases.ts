import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Database } from '#lib/store/internal';
import { SyncJobs } from '../../libs/catalog/src/sync/sync-jobs.js';
import type { TestWeir } from '../support/weir.js';

export function leaverCases(server: () => TestWeir): void {
  /** A user who owns a schema's table and view, which `reader` may read. */
  async function office(c: string) {
    const weir = server();
    await weir.createTable(`${c}.s.t`, { columns: { id: 'long' }, rows: [[1]] });
    await weir.sql(`
      CREATE USER ${c}_ana; CREATE USER ${c}_bo; CREATE USER ${c}_reader; CREATE GROUP ${c}_team;
      GRANT USE CATALOG, USE SCHEMA ON CATALOG ${c} TO everyone;
      CREATE VIEW ${c}.s.v AS SELECT id FROM ${c}.s.t;
      GRANT SELECT ON VIEW ${c}.s.v TO ${c}_reader;
      ALTER TABLE ${c}.s.t OWNER TO ${c}_ana; ALTER VIEW ${c}.s.v OWNER TO ${c}_ana`);
    const owned = async (who: string) =>
      (await weir.rows(`SHOW OBJECTS OWNED BY ${c}_${who}`)).map(({ kind, name }) => `${kind} ${name}`);
    return { weir, owned, reader: await weir.as(`${c}_reader`) };
  }

  test('everything moves, the views read again, and the user can go', async () => {
    const { weir, owned, reader } = await office('quit');
    await weir.sql(`
      CREATE VOLUME quit.s.files; CREATE TAG quit_tag; CREATE SHARE quit_share;
      CREATE FUNCTION quit.s.fn(n INT) RETURN n + 1;
      CREATE TABLE quit.s.gone AS SELECT 1 AS n; CREATE VIEW quit.s.fixed AS SELECT 1 AS n;
      GRANT SELECT ON VIEW quit.s.v TO admin; CREATE VIEW quit.s.top AS SELECT id FROM quit.s.v`);
    const more = [
      'FUNCTION quit.s.fn',
      'VIEW quit.s.fixed',
      'VOLUME quit.s.files',
      'SHARE quit_share',
      'TAG quit_tag',
    ];
    for (const object of [...more, 'TABLE quit.s.gone']) await weir.sql(`ALTER ${object} OWNER TO quit_ana`);
    await weir.sql('DROP TABLE quit.s.gone; ALTER USER quit_ana DISABLE');
    const all = [...more, 'DROPPED TABLE quit.s.gone', 'TABLE quit.s.t', 'VIEW quit.s.v'].sort();
    expect((await owned('ana')).sort()).toEqual(all);

    await reader.refusal('SELECT * FROM quit.s.v');
    expect(await weir.rows('SHOW FINDINGS ON CATALOG quit')).toMatchObject([
      { kind: 'VIEW_OWNER_DISABLED', message: expect.stringMatching(/quit.s.top .* rests on a view/) },
      { kind: 'VIEW_OWNER_DISABLED', message: expect.stringMatching(/quit.s.v .* quit_ana is disabled/) },
    ]);
    expect(await reader.rows('SHOW FINDINGS')).toEqual([]);
    expect((await weir.refusal('DROP USER quit_ana')).message).toMatch(
      /still owns volume quit.s.files, .*table quit.s.t, view quit.s.v, .*REASSIGN OWNED BY quit_ana TO/s,
    );

    const moved = await weir.sql('REASSIGN OWNED BY quit_ana TO quit_team');
    expect(moved.rows).toHaveLength(all.length);
    expect(moved.warnings).toEqual([expect.stringContaining('view quit.s.fixed, view quit.s.v')]);
    expect([await owned('ana'), (await owned('team')).sort()]).toEqual([[], all]);
    expect(await reader.rows('SELECT * FROM quit.s.v')).toEqual([{ id: 1 }]);
    expect(await weir.rows('SHOW FINDINGS ON CATALOG quit')).toEqual([]);
    const audit = await weir.rows('SHOW AUDIT FOR TABLE quit.s.t');
    expect(audit.filter(({ action }) => action === 'SET OWNER')).toHaveLength(2);
    await weir.sql('DROP USER quit_ana; UNDROP TABLE quit.s.gone');
    expect(await owned('team')).toContain('TABLE quit.s.gone');
  });

  test("a steward moves only what it manages, and cannot borrow another's privileges", async () => {
    const { weir, owned, reader } = await office('part');
    await weir.sql(`
      CREATE CATALOG part_secret; CREATE CATALOG part_seen; GRANT BROWSE ON CATALOG part_seen TO part_bo;
      ALTER CATALOG part_secret OWNER TO part_ana; ALTER CATALOG part_seen OWNER TO part_ana;
      GRANT MANAGE ON CATALOG part TO part_bo; ALTER GROUP part_team ADD part_bo`);
    const [bo, before] = [await weir.as('part_bo'), await owned('ana')];
    const seen = await bo.sql('SHOW OBJECTS OWNED BY part_ana');
    expect(seen.rows.map(({ name }) => name)).toEqual(['part.s.t', 'part.s.v', 'part_seen']);
    expect(seen.warnings).toEqual([expect.stringContaining('only what you may see')]);

    expect((await bo.refusal('REASSIGN OWNED BY part_ana TO admins')).message).toContain('Only an admin');
    expect(await reader.rows('REASSIGN OWNED BY part_ana TO part_reader')).toEqual([]);
    expect(await owned('ana')).toEqual(before);

    const reply = await bo.graphql(
      'mutation { reassignOwned(owner: "part_ana", to: "part_team") { objects { kind name } warnings } }',
    );
    expect(reply).toMatchObject({
      reassignOwned: {
        objects: [{ name: 'part.s.t' }, { kind: 'VIEW', name: 'part.s.v' }],
        warnings: expect.arrayContaining([expect.stringMatching(/stay with part_ana.*catalog part_seen\.$/)]),
      },
    });
    expect(JSON.stringify(reply)).not.toContain('secret');
    expect(await weir.graphql('{ ownedObjects(owner: "part_ana") { nodes { name } } }')).toEqual({
      ownedObjects: { nodes: [{ name: 'part_secret' }, { name: 'part_seen' }] },
    });
  });

  test('a sync schedule runs as its new owner, who may be a group', async () => {
    const { weir, owned } = await office('timed');
    const folder = join(weir.lake, 'timed-lake');
    await weir.writeTable('timed-lake/crm/first', { columns: { id: 'long' } });
    await weir.sql('ALTER GROUP admins ADD timed_ana; GRANT MANAGE ON CATALOG timed TO timed_bo');
    await (await weir.as('timed_ana')).sql(`SYNC CATALOG timed FROM '${folder}' SCHEDULE EVERY 1 HOUR`);
    const schedules = () => weir.rows('SHOW SYNC SCHEDULES IN CATALOG timed');
    await expect.poll(schedules, { timeout: 20_000 }).toMatchObject([{ state: 'SUCCEEDED' }]);
    await weir.sql('ALTER USER timed_ana DISABLE');

    const { warnings } = await (await weir.as('timed_bo')).sql('REASSIGN OWNED BY timed_ana TO timed_bo');
    expect(warnings).toContainEqual(expect.stringContaining('may not search their folders: sync schedule'));
    expect(await owned('ana')).toEqual(['SYNC SCHEDULE timed']);

    await weir.sql('REASSIGN OWNED BY timed_ana TO admins; DROP USER timed_ana');
    await weir.writeTable('timed-lake/shop/second', { columns: { id: 'long' } });
    await weir.service(Database).query('UPDATE sync_schedules SET next_run_at = now()');
    await weir.service(SyncJobs).queueDue();
    await expect
      .poll(schedules, { timeout: 20_000 })
      .toMatchObject([{ author: 'admins', state: 'SUCCEEDED' }]);
    expect(await weir.rows('SHOW TABLES IN timed.shop')).toHaveLength(1);
  });

  test('an unfit heir is refused, and a pending erasure is named but stays', async () => {
    const { weir, owned } = await office('heir');
    await weir.sql(`
      ALTER TABLE heir.s.t ALTER COLUMN id SET TAGS ('person'); CREATE LEGAL HOLD h ON TABLE heir.s.t;
      ALTER USER heir_bo DISABLE; CREATE RECIPIENT heir_partner`);
    await (await weir.as('heir_ana')).sql("ERASE '1' BY TAG person IN TABLE heir.s.t");
    const unfit = { heir_bo: 'disabled', heir_partner: 'recipient', heir_ana: 'already', nobody: 'nobody' };
    for (const [to, why] of Object.entries(unfit))
      expect((await weir.refusal(`REASSIGN OWNED BY heir_ana TO ${to}`)).message).toContain(why);
    const { warnings } = await weir.sql('REASSIGN OWNED BY heir_ana TO admins');
    expect(warnings).toContainEqual(expect.stringContaining('RESUME ERASURE'));
    expect(await owned('ana')).toEqual(['ERASURE heir.s.t']);
  });
}
