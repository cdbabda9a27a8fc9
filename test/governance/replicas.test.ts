import { expect, onTestFinished, test } from 'vitest';
import { THOROUGH } from '../properties/random.fixture.js';
import { Refusal, WeirClient } from '../support/client.js';
import { startWeir } from '../support/weir.js';
import { PATIENTS } from './hospital.fixture.js';

const REVOCATIONS = THOROUGH ? 1000 : 20;
const READ = 'SELECT id FROM c.s.t';

/** Each takes away what `give` gave, and leaves the reader with nothing. */
const WAYS = [
  { give: 'GRANT SELECT ON TABLE c.s.t TO ana', take: 'REVOKE SELECT ON TABLE c.s.t FROM ana' },
  { give: 'GRANT SELECT ON CATALOG c TO everyone', take: 'REVOKE SELECT ON CATALOG c FROM everyone' },
  { give: 'ALTER GROUP doctors ADD ana', take: 'ALTER GROUP doctors REMOVE ana' },
  { give: 'ALTER TABLE c.s.t OWNER TO ana', take: 'ALTER TABLE c.s.t OWNER TO admin' },
];

function outcomeOf(reader: WeirClient): Promise<number | string> {
  return reader.rows(READ).then(
    ({ length }) => length,
    (error: unknown) => (error instanceof Refusal ? error.code : Promise.reject(error)),
  );
}

test.runIf(process.env['WEIR_TEST_DATABASE_URL'])(
  'after each revocation that one server acknowledged, the next read on another is refused',
  { timeout: 15 * 60_000 },
  async () => {
    const one = await startWeir();
    const other = await one.replica();
    onTestFinished(() => other.stop().then(() => one.stop()));
    await one.createTable('c.s.t', { ...PATIENTS, partitionBy: [] });
    await one.sql(`
      CREATE USER ana; CREATE GROUP doctors; CREATE GROUP staff; ALTER GROUP staff ADD doctors;
      GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO ana; GRANT SELECT ON SCHEMA c.s TO staff`);
    const ana = new WeirClient(other.url, (await one.as('ana')).token);

    // Requests that wait together share one check of the revision, so another is always in flight.
    const stop = new AbortController();
    const crowd = (async () => {
      while (!stop.signal.aborted) await ana.rows('SHOW TABLES IN c.s');
    })();
    try {
      for (let round = 0; round < REVOCATIONS; round++) {
        const { give, take } = WAYS[round % WAYS.length]!;
        await one.sql(give);
        expect(await outcomeOf(ana), `round ${round}: ${give}`).toBe(4);
        await one.sql(take);
        expect(await outcomeOf(ana), `round ${round}: ${take}`).toBe('NOT_FOUND');
      }
    } finally {
      stop.abort();
      await crowd;
    }
  },
);
