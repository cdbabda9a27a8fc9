// Runs one query on a server of its own, and reads the whole result as CSV.
import { Authenticator } from '#lib/identity';
import { StatementRunner } from '#lib/statements';
import { report, timed } from './measuring.js';
import { quoted } from './rows-tables.js';
import { withServer } from './server.js';

const { folder, sql } = JSON.parse(process.argv[2]);

async function query(weir) {
  await weir.sql(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.t LOCATION ${quoted(folder)}`);
  const caller = await weir.service(Authenticator).authenticate(weir.token, 'bench');
  return timed(async () => {
    const { rows } = await weir.service(StatementRunner).run(caller, sql);
    let start = '';
    for await (const bytes of rows.encode('csv'))
      if (start.length < 1000) start += Buffer.from(bytes).toString();
    return { rowCount: rows.rowCount, firstValue: Number.parseInt(start.split('\n')[1]) };
  });
}

report(await withServer(query, { allowedPaths: [folder] }));
